"""Extracting proposals from conversations."""

from kb.base.proposing import Proposing


class Extracting(Proposing):
    pass
