"""Memories, their types and their ageing. No I/O."""
