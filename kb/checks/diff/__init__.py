"""What a branch does to the memories."""

TYPE_CHECKING = False
if not TYPE_CHECKING:
    from kb.lazy import submodules

    __getattr__ = submodules(__name__)
