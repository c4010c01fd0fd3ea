"""Weak learners: the protocol, stumps, trees, and wrappers that change how a learner is fed."""
