"""Model files: their format, saving, loading, and migration from earlier formats."""
