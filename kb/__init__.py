"""A team's memory for coding agents and people."""

__version__ = "0.2.0.dev0"

TYPE_CHECKING = False  # Importing typing would cost every command a few milliseconds.
if TYPE_CHECKING:
    from kb.api import *  # noqa: F403
else:

    def __getattr__(name):
        """Load the public names on first use, so that the command line starts without them."""
        if name == "__all__" or name[:1].isupper():
            from importlib import import_module

            return getattr(import_module("kb.api"), name)
        raise AttributeError(f"module 'kb' has no attribute {name!r}")
