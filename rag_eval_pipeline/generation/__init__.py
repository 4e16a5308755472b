"""How cases are written: passages chosen for a type, prompts, and the filters on the replies."""
