"""Lint, guard, diff and stale."""

from kb.base.diffing import Diffing
from kb.base.guarding import Guarding
from kb.base.linting import Linting
from kb.base.staleness import Staleness


class Checking(Linting, Diffing, Guarding, Staleness):
    pass
