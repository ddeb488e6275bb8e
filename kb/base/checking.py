"""Lint, guard, diff and stale."""

from kb.base.curating import Curating


class Checking(Curating):
    pass
