"""Putting kb into an agent's settings, and taking it out."""
