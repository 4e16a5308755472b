"""Golden sets: generate, import, review, freeze."""
