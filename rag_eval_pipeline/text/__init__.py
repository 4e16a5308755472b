"""Text as a reader sees it: markup, sentences and languages."""
