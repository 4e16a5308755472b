"""The review page: a server on loopback, and static files that need no build step."""
