"""Measuring a judge against people's labels, and correcting its scores with them."""
