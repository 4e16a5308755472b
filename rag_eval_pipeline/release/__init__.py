"""Baselines, gate runs and deploys."""
