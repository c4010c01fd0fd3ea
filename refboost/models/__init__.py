"""Fitted models as immutable records, the registry of variants, and prediction."""
