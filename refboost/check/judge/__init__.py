"""Judging a trace: boosting, trees, samples and votes."""
