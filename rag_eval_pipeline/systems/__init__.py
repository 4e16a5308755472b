"""The things under evaluation: each turns questions into replies."""
