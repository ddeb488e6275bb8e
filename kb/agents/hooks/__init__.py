"""Answering an agent's hooks within their deadline."""
