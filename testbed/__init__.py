"""The small project and the loopback servers that tests and benchmarks share."""
