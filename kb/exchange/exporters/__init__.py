"""Writes memories in the forms that other tools read."""
