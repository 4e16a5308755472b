"""Embedded models and the endpoint client."""
