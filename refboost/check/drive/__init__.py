"""Running other people's code, the data that it is given, and test vectors."""
