"""Cutting a page of instructions into rules."""
