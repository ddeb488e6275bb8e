"""The page's listener: on loopback, in the daemon's event loop, and only once `kb web` has asked for it."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import uvicorn

from kb.knowledge_base import KnowledgeBase
from kb.rpc.http import loopback_listener, server_config
from kb.web.site import Run, Site


class _Listener(uvicorn.Server):
    def __init__(self, base: KnowledgeBase, run: Run) -> None:
        listener = loopback_listener()
        self.site = Site(base, run, listener.getsockname()[1], secrets.token_urlsafe(32))
        super().__init__(server_config(self.site))
        self._serving = asyncio.create_task(self.serve([listener]))
        self._sorting = asyncio.create_task(self.site.run("browse", {}))  # While the browser starts.

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the daemon's own server's to handle."""
        yield


_listener_of = cache(_Listener)


def open_page(base: KnowledgeBase, run: Run, caller: object) -> str:
    """The page's address. The token is in the fragment, which a browser never sends or passes on."""
    site = _listener_of(base, run).site
    if isinstance(caller, dict):
        site.environment = caller.get("environment")
    return f"http://127.0.0.1:{site.port}/#token={site.token}"
