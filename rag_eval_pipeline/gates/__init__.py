"""The pure rule from two sets of rows to a verdict."""
