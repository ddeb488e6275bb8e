"""The search index of a knowledge base, its models, and the thread that keeps both up to date."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from indexer.heap import trim_heap
from indexer.search import Index
from indexer.watch.watcher import Sleeper, Watcher
from kb.errors import KbError
from kb.models import load_models, local_models
from kb.notices import notify
from kb.store.entry import Entry
from kb.store.namespace import Namespace

_WORK_BEFORE_TRIM = 200
_FIRST_FETCH_WAIT = 120
_RETRY_SECONDS = 600
_REFINE_AT_START = 60_000
_REFINE_BEFORE_QUERY = 3_000
"""In characters: about a second's work, and about 30 ms."""


class Engine:
    def __init__(
        self, home: Namespace, entries: Sequence[Entry], watchers: Sequence[Watcher], catch_up: Callable[[], None]
    ) -> None:
        self.index: Index[Entry] = Index(home.cache, home.cache_folder / "snapshots", local_models(), entries)
        self.model_problem: str | None = None
        self._catch_up = catch_up
        self._sleeper = Sleeper(watchers)
        self._worker = threading.Thread(target=self._work, name="kb-index", daemon=True)
        self._fetch: threading.Thread | None = None
        self._fetched_at = 0.0
        self._starting = threading.Lock()
        self._closed = False
        self._worked = len(entries)
        atexit.register(self.close)  # Native code must not be running when the interpreter goes.

    @property
    def fetching(self) -> bool:
        return bool(self._fetch and self._fetch.is_alive())

    def update(self, added: Sequence[Entry], removed: Iterable[Entry]) -> None:
        self.index.update(added, removed)
        self._worked += len(added) + 1
        self.wake()

    def wake(self) -> None:
        self._sleeper.wake()

    def ready(self, refine: bool = True) -> Index[Entry]:
        """The index, with its models if they can be had, and refined if that takes only a moment."""
        with self._starting:
            first = self._worker.ident is None
            if first:
                self._worker.start()
            if not self.index.models and (first or time.monotonic() - self._fetched_at > _RETRY_SECONDS):
                self._start_fetch().join(_FIRST_FETCH_WAIT if first else 0)
            if refine:
                self.index.refiner.finish_if_short(_REFINE_AT_START if first else _REFINE_BEFORE_QUERY)
        if not self.index.models:
            cause = self.model_problem or "the model is still being downloaded"
            notify(f"{cause}, so only keywords are matched. `kb index` fetches it")
        return self.index

    def complete(self) -> None:
        if not self.index.models:
            self._start_fetch().join()
        self.ready()
        self.index.refiner.finish()
        self.index.commit()
        self.index.prune_cache()
        self.index.save_if_due()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closed = True
        self.index.refiner.stop()
        self._sleeper.wake()
        if self._worker.is_alive():
            self._worker.join()
        self.index.close()
        self._sleeper.close()

    def _start_fetch(self) -> threading.Thread:
        if not self._fetch or not self._fetch.is_alive():
            self._fetched_at = time.monotonic()
            self._fetch = threading.Thread(target=self._fetch_models, name="kb-fetch", daemon=True)
            self._fetch.start()
        return self._fetch

    def _fetch_models(self) -> None:
        try:
            self.index.use(load_models())
            self.model_problem = None
            self.wake()
        except KbError as error:
            self.model_problem = str(error)

    def _work(self) -> None:
        while not self._closed:
            try:
                self._catch_up()
                if self.index.save_if_due():
                    self._worked += _WORK_BEFORE_TRIM
                if self.index.refiner.step():
                    self._worked += 1
                    continue
                if self._worked >= _WORK_BEFORE_TRIM or (self._sleeper.sleep(1) and self._worked):
                    self._worked = 0
                    trim_heap()
            except Exception:
                logging.getLogger("kb").exception("indexing in the background failed")
                self._sleeper.sleep(5)
