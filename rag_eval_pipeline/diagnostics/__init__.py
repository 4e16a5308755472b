"""Commands that test the set-up, and not the system: check, drill, forecast and noise."""
