"""Table files into cells."""
