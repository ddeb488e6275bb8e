"""The search index of a knowledge base, its models, and the thread that keeps both up to date."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from indexer.heap import trim_heap
from indexer.models.loading import RETRY_SECONDS, Fetch
from indexer.search import Index
from indexer.watch.watcher import Sleeper, Watcher
from kb.config.caller import calling_tool
from kb.config.model_choice import fetch_models, local_models
from kb.notices import notify
from kb.store.entry import Entry
from kb.store.namespace import Namespace

_WORK_BEFORE_TRIM = 200
_REFINE_AT_START = 60_000
_REFINE_BEFORE_QUERY = 3_000
"""In characters: about a second's work, and about 30 ms."""


class Engine:
    def __init__(
        self, home: Namespace, entries: Sequence[Entry], watchers: Sequence[Watcher], catch_up: Callable[[], None]
    ) -> None:
        self.index: Index[Entry] = Index(home.cache, home.cache_folder / "snapshots", local_models(), entries)
        self._catch_up = catch_up
        self._sleeper = Sleeper(watchers)
        self._worker = threading.Thread(target=self._work, name="kb-index", daemon=True)
        self._fetch: Fetch | None = None
        self._starting = threading.Lock()
        self._refining_allowance = _REFINE_AT_START
        self._closed = False
        self._worked = len(entries)
        atexit.register(self.close)  # Native code must not be running when the interpreter goes.

    @property
    def fetching(self) -> bool:
        return bool(self._fetch and self._fetch.running)

    @property
    def model_problem(self) -> str | None:
        return self._fetch.problem if self._fetch and not self.index.models else None

    def update(self, added: Sequence[Entry], removed: Iterable[Entry]) -> None:
        self.index.update(added, removed)
        self._worked += len(added) + 1
        self.wake()

    def wake(self) -> None:
        self._sleeper.wake()

    def ready(self, refine: bool = True) -> Index[Entry]:
        """The index, with its models if they can be had, and refined if that takes only a moment."""
        with self._starting:
            if self._worker.ident is None:
                self._worker.start()
            is_due = not self._fetch or (not self.fetching and time.monotonic() - self._fetch.started > RETRY_SECONDS)
            if is_due and not self.index.models:
                self._fetch = fetch_models(self._adopt_models, insist=False)
        if self._fetch and not self.index.models and calling_tool.get() != "hook":  # A hook has under a second.
            self._fetch.wait_while_promising()
        if refine and self.index.models:
            with self._starting:
                self.index.refiner.finish_if_short(self._refining_allowance)
                self._refining_allowance = _REFINE_BEFORE_QUERY
        if problem := self.model_problem:
            notify(f"{problem}, so only keywords are matched. `kb index` fetches it")
        return self.index

    def complete(self) -> None:
        if not self.index.models:
            fetch = self._fetch = fetch_models(self._adopt_models, insist=True)
            fetch.wait()
        self.ready()
        self.index.refiner.finish()
        self.index.commit()
        self.index.prune_cache()
        self.index.save_if_due()

    def close(self) -> None:
        atexit.unregister(self.close)
        self.index.refiner.stop()
        with self._starting:
            self._closed = True
        self._sleeper.wake()
        if self._worker.is_alive():
            self._worker.join()
        self.index.close()
        self._sleeper.close()

    def _adopt_models(self) -> None:
        with self._starting:
            if not self._closed and (models := local_models()):
                self.index.use(models)
                self.wake()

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
