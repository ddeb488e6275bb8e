"""Telling the headings that an imported rule stood under from a reason. Both are kept in `context`."""

from collections.abc import Mapping
from typing import Any

HEADINGS_KEY = "headings"
"""In `metadata`: the context as it was imported, so that one which a person has rewritten counts as a reason."""


def is_heading_path(context: str | None, metadata: Mapping[str, Any]) -> bool:
    """A rule that was found under several headings lists them all, with semicolons between."""
    return HEADINGS_KEY in metadata and f"{context}; ".startswith(f"{metadata[HEADINGS_KEY]}; ")
