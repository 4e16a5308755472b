"""Documents, their snapshots, and finding text in them."""
