"""The table of metrics, and scoring that needs no model."""
