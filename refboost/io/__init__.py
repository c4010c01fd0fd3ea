"""Model files and table files."""
