"""The page's listener: on loopback, in the daemon's event loop, and only once `kb web` has asked for it."""

import asyncio
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.requests import Request
from starlette.responses import Response

from kb.daemon.service import Service, json_response, read_arguments
from kb.web.site import MAX_REQUEST_BYTES, Site

_listeners: "dict[Service, _Listener]" = {}


class _Listener(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        listener = socket.create_server(("127.0.0.1", 0))
        # Otherwise each answer's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.site = Site(service, listener.getsockname()[1], secrets.token_urlsafe(32))
        options: dict[str, Any] = {"log_config": None, "access_log": False, "server_header": False}
        super().__init__(uvicorn.Config(self.site, http="httptools", ws="none", lifespan="off", **options))
        self._serving = asyncio.create_task(self.serve([listener]))
        self._sorting = asyncio.create_task(service.run("browse", {}))  # While the browser starts.

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the daemon's own server's to handle."""
        yield


async def open_page(service: Service, request: Request) -> Response:
    """Answer with the page's address. The token is in the fragment, which a browser never sends or passes on."""
    arguments = await read_arguments(request, MAX_REQUEST_BYTES)
    if isinstance(arguments, Response):
        return arguments
    if service not in _listeners:
        _listeners[service] = _Listener(service)
    site = _listeners[service].site
    if isinstance(caller := arguments.get("caller"), dict):
        site.environment = caller.get("environment")
    return json_response(200, {"url": f"http://127.0.0.1:{site.port}/#token={site.token}"})
