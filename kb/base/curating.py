"""Duplicates, conflicts and merges."""

from kb.base.saving import Saving


class Curating(Saving):
    pass
