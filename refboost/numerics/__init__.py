"""What floating point needs beyond the textbook: the generator, ties, and safe weights."""
