"""Whether the memory files are sound."""

TYPE_CHECKING = False
if not TYPE_CHECKING:
    from kb.lazy import submodules

    __getattr__ = submodules(__name__)
