"""The per-folder daemon, its HTTP API and its thin client."""
