"""Scorers of meaning: faithfulness, correctness and the like."""
