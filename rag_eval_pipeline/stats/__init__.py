"""Estimates, intervals and tests over weighted scores."""
