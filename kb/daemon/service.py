"""What a daemon does, whichever socket it is asked on."""

import asyncio
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import kb
from kb.base.knowledge_base import KnowledgeBase
from kb.daemon.answers import answer
from kb.daemon.transcripts import TranscriptQueue
from kb.errors import KbError
from kb.personal import personal_settings, settings_file
from kb.store.git import modified


class Service:
    def __init__(self, folder: str) -> None:
        self.base = KnowledgeBase(folder)
        self.details: dict[str, Any] = {"pid": os.getpid(), "version": kb.__version__, "folder": folder}
        self.stopping = asyncio.Event()
        self._idle_seconds = personal_settings().daemon.idle_seconds
        self._installation = {path: modified(path) for path in (kb.__file__, str(settings_file()))}
        self._workers = ThreadPoolExecutor(64, "kb-request")
        self._transcripts = TranscriptQueue(self.base.state_folder)
        self._extractor: threading.Thread | None = None
        self._running = 0
        self._interruptions: dict[str, threading.Event] = {}
        self._last_call = time.monotonic()

    def warm_up(self) -> None:
        """Read the folder and load the models before the first question needs them."""

        def work() -> None:
            with suppress(KbError):  # The first caller is told.
                self.base.warm_up()

        threading.Thread(target=work, name="kb-warm-up", daemon=True).start()

    def work_transcripts(self) -> bool:
        """Turn the queued transcripts into proposals, in the background. Returns whether that is going on."""
        if self._extractor and self._extractor.is_alive():
            return True
        if not self._transcripts.waiting():
            return False
        self._extractor = threading.Thread(target=self._transcripts.work, args=[self.base], daemon=True)
        self._extractor.start()
        return True

    def finish(self) -> None:
        """Let running operations end, but not the queue's extraction: its transcript is kept for the next daemon."""
        self._transcripts.stop()
        self._workers.shutdown()
        if command := sys.modules.get("kb.curate.extraction.command"):
            command.stop_commands()

    def is_outdated(self) -> bool:
        """Whether kb has been reinstalled, or the personal settings changed, since this daemon started."""
        return any(modified(path) != stamp for path, stamp in self._installation.items())

    def is_idle(self) -> bool:
        if self._running or self.base.progress()["refining"]:
            return False
        return time.monotonic() - self._last_call > self._idle_seconds

    def describe(self) -> dict[str, Any]:
        return self.details | {"progress": self.base.progress()}

    def interrupt(self, call: str) -> None:
        """It may overtake the call that it names."""
        self._interruptions.setdefault(call, threading.Event()).set()

    async def run(self, operation: str, arguments: dict[str, Any]) -> tuple[int, Any, list[str]]:
        """Run an operation of the knowledge base, off the event loop."""
        caller = arguments.get("caller")
        call = str(caller.get("call", "")) if isinstance(caller, dict) else ""
        interrupted = self._interruptions.setdefault(call, threading.Event()) if call else None
        self._running += 1
        try:
            return await asyncio.wrap_future(self._workers.submit(answer, self.base, operation, arguments, interrupted))
        finally:
            self._interruptions.pop(call, None)
            self._running -= 1
            self._last_call = time.monotonic()
