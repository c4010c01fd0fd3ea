"""The algorithms by name. Each checks its arguments, then joins a loop to a rule and a learner."""
