"""The guidance that a repository already holds, read in place."""
