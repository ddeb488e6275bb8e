"""Reading and writing the formats of other tools."""

TYPE_CHECKING = False
if not TYPE_CHECKING:
    from kb.lazy import submodules

    __getattr__ = submodules(__name__)
