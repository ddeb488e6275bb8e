"""Keeping the memories sound: duplicates, conflicts, extraction and checks."""
