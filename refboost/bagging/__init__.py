"""The bagging loop, its draws and workers, forests, and the out-of-bag estimate."""
