"""Files on disk: saved models, and tables."""
