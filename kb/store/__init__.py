"""Memories on disk: the file format, the folder, git and local state."""
