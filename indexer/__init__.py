"""Keeps a folder searchable: text in, scored keys out."""
