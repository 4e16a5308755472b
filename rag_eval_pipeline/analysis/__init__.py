"""What a report shows, as records. It reads what runs left behind, and runs nothing."""
