"""Judging by predictions alone: acting out right and mistaken runs on data without ties."""
