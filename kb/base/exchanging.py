"""Importing and exporting."""

from kb.base.curating import Curating


class Exchanging(Curating):
    pass
