"""Live traffic: traces come in, and trends, alerts and candidate cases come out."""
