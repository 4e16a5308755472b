"""Running a config over given cases, and scoring its replies."""
