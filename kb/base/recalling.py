"""Context for agents."""

from kb.base.editing import Editing


class Recalling(Editing):
    pass
