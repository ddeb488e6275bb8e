"""Git: running it, committing with it, and reading its history."""
