"""Proposals and their review."""

from kb.base.curating import Curating


class Proposing(Curating):
    pass
