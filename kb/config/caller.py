"""Who is asking. The daemon sets these for each request."""

import os
from collections.abc import Mapping
from contextvars import ContextVar

calling_tool: ContextVar[str] = ContextVar("calling_tool", default="python")

caller_environment: ContextVar[Mapping[str, str]] = ContextVar("caller_environment", default=os.environ)
"""The daemon commits with the environment of whoever asked, so that their identity, hooks and signing apply."""
