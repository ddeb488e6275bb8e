"""Lint, guard, diff and stale."""

from kb.base.curating import Curating
from kb.base.guarding import Guarding


class Checking(Guarding, Curating):
    pass
