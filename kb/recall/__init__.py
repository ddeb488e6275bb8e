"""Ordering memories and choosing the ones that an agent is given."""
