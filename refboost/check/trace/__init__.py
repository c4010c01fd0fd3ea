"""Traces: their format, the recorder, and the traces of fitted models."""
