"""Committing some paths and nothing else, leaving the user's index as it was if that fails."""

import os
import re
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct

from indexer.watch.scan import is_markdown
from kb.config.commit_subject import CONVENTIONAL
from kb.config.environment import COMMITTING
from kb.errors import KbError
from kb.model.times import format_time
from kb.notices import notify
from kb.store.atomic import write_atomically
from kb.store.entry import read_file
from kb.store.format.reader import MAX_FILE_BYTES
from kb.store.git.reformatting import has_new_words, means_the_same
from kb.store.git.repository import GitError, Repository, literal, modified, run_git

REASON_TRAILER = "Change-Reason"
TIME_TRAILER = "Changed-At"
"""Git's own dates are whole seconds, too coarse to tell two quick changes apart."""
IGNORED = "git ignores the file"
STOPPED = "it was interrupted"

_LOCK_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_MOST_PATHSPECS = 100
_SUBJECT_HINT = f'; to word the subject as the hook wants, set commit_subject in kb.toml, as in "{CONVENTIONAL}"'
_GIT_FAILED = re.compile(r"^(?:fatal: |error: Error building trees)", re.MULTILINE)
_SUMMARY = re.compile(rb"^\[.*? ([0-9a-f]{4,})\] ", re.MULTILINE)
_LOCK = re.compile(r"'((?:\w:)?/.*\.git\b.*\.lock)'")


class Receipt(Struct):
    """What became of a write in git."""

    committed: bool = False
    commit: str | None = None
    branch: str | None = None
    note: str | None = None
    """Why there is no commit."""


def status(repository: Repository, paths: Collection[str]) -> dict[str, str]:
    """Git's two status letters for each of these paths that differs from HEAD."""
    within = paths if len(paths) <= _MOST_PATHSPECS else [os.path.commonpath(list(paths))]
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
    rows = map(os.fsdecode, repository.run("status", *options, "--", *map(literal, within)).split(b"\0"))
    wanted = set(paths)
    return {row[3:]: row[:2] for row in rows if row[3:] in wanted}


class Outcome(Struct):
    receipt: Receipt
    held: Collection[str] = ()
    """The paths whose files git now holds."""
    interrupted: bool = False


def commit(
    repository: Repository,
    paths: Collection[str],
    message: str,
    reason: str | None = None,
    new: bool = False,
    keep: Callable[[str, bytes], None] | None = None,
) -> Outcome:
    """The paths are relative to the repository. `new` says that git knows none of them, which saves asking it.

    Where a hook changes what a file says, the file is put back. If the hook's version has words of its own, it first
    goes to `keep`.
    """
    if obstacle := repository.obstacle():
        return Outcome(Receipt(note=obstacle))
    try:
        changed = dict.fromkeys(paths, "??") if new else status(repository, paths)
    except GitError as error:
        return Outcome(Receipt(note=_explain(str(error))))
    ignored = [path for path, letters in changed.items() if letters == "!!"]
    changed = {path: letters for path, letters in changed.items() if letters != "!!"}
    if not changed:
        return Outcome(Receipt(note=IGNORED if ignored else "git sees no change to the file"))
    if ignored:
        notify(f"not committed, because git ignores it: {', '.join(ignored[:5])}")
    trailers = [f"{REASON_TRAILER}: {reason}"] * bool(reason)
    trailers.append(f"{TIME_TRAILER}: {format_time(datetime.now(UTC))}")
    return _Commit(repository, changed, message, "\n".join(trailers), keep).make()


def unstage(repository: Repository, paths: Collection[str]) -> None:
    """Take files that no commit holds out of the index."""
    with suppress(GitError):
        _run_on(repository, paths, "rm", "--cached", "--quiet", "--force", "--ignore-unmatch")


class _Commit:
    def __init__(
        self,
        repository: Repository,
        changed: Mapping[str, str],
        message: str,
        trailers: str,
        keep: Callable[[str, bytes], None] | None,
    ) -> None:
        self._repository, self._message, self._trailers, self._keep = repository, message, trailers, keep
        self._untracked = [path for path, letters in changed.items() if letters == "??"]
        self._written = {path: self._read(path) for path in changed}
        self._branch, self._parent = repository.branch(), repository.head()

    def make(self) -> Outcome:
        interrupted = False
        try:
            receipt = self._attempt()
            if not receipt.committed and (rewritten := self._rewritten()) and not self._spoilt(rewritten):
                receipt = (
                    self._attempt()
                )  # pre-commit fails a commit whose files it has formatted, and passes the next.
        except KeyboardInterrupt:
            interrupted = True
            receipt = Receipt(True, self._repository.head(), self._branch) if self._is_head() else Receipt(note=STOPPED)
        if rewritten := self._rewritten():
            receipt = self._after_rewriting(rewritten, receipt)
        if not receipt.committed and self._untracked and "index.lock" not in str(receipt.note):
            unstage(self._repository, self._untracked)
        return Outcome(receipt, self._written.keys() if receipt.committed else (), interrupted)

    def _attempt(self) -> Receipt:
        repository = self._repository
        proposed = f"{repository.git_dir}/COMMIT_EDITMSG"  # Git writes it once the pre-commit hook has passed.
        before = modified(proposed)
        try:
            if self._untracked:
                is_sparse = (repository.git_dir / "info" / "sparse-checkout").exists()
                _run_on(repository, self._untracked, "add", "--intent-to-add", *["--sparse"] * is_sparse)
            options = ("--only", "-m", self._message, "-m", self._trailers)
            summary = _run_on(repository, self._written, "commit", *options, environment={COMMITTING: "1"})
        except GitError as error:
            got_to_message = modified(proposed) != before and not _GIT_FAILED.search(str(error))
            refused_message = got_to_message and _checks_messages(repository)
            return Receipt(note=_explain(str(error)) + (_SUBJECT_HINT if refused_message else ""))
        return _receipt(repository, summary)

    def _after_rewriting(self, rewritten: dict[str, bytes], receipt: Receipt) -> Receipt:
        repository = self._repository
        if repository.branch() != self._branch or repository.head() != (receipt.commit or self._parent):
            return receipt  # It was a checkout that changed the files.
        spoilt = self._spoilt(rewritten)
        for path in spoilt:
            if self._keep and has_new_words(self._written[path] or b"", rewritten[path]):
                self._keep(path, rewritten[path])
            write_atomically(repository.top / path, self._written[path] or b"")
        if receipt.committed:
            with suppress(GitError):
                blobs = repository.files({f"{receipt.commit}:{path}": path for path in spoilt}, MAX_FILE_BYTES)
                if self._spoilt({name.partition(":")[2]: data for name, data in blobs.items()}):
                    # Pushed, this commit would take the memory from the whole team.
                    undo = ("HEAD", self._parent) if self._parent else ("-d", "HEAD")
                    repository.run("update-ref", "-m", "kb: a hook spoilt the commit", *undo, str(receipt.commit))
                    receipt = Receipt()
                # Hooks work in git's temporary index. The real one still has the files as they were.
                _run_on(repository, self._written, "reset", "--quiet")
        if not spoilt:
            return receipt
        named = spoilt[0] + (f" and {len(spoilt) - 1} more" if spoilt[1:] else "")
        note = f"a git hook changed what {named} says, so kb put the true text back; keep formatters off that folder"
        if not receipt.committed:
            return Receipt(note=note)
        notify(note)
        return receipt

    def _rewritten(self) -> dict[str, bytes]:
        present = ((path, self._read(path)) for path, data in self._written.items() if data is not None)
        return {path: data for path, data in present if data is not None and data != self._written[path]}

    def _spoilt(self, versions: Mapping[str, bytes]) -> list[str]:
        memories = (path for path in versions if is_markdown(path))
        return [path for path in memories if not means_the_same(self._written[path] or b"", versions[path])]

    def _is_head(self) -> bool:
        """An interruption of the post-commit hook comes too late to stop the commit."""
        with suppress(GitError):
            return self._trailers in self._repository.text("cat-file", "commit", "HEAD")
        return False

    def _read(self, path: str) -> bytes | None:
        with suppress(OSError):
            return read_file(f"{self._repository.top}/{path}")[0]
        return None


def _receipt(repository: Repository, summary: bytes) -> Receipt:
    """Only git's own summary is sure to name the commit: someone may have switched branches since."""
    branch, head = repository.branch(), repository.head()
    named = _SUMMARY.search(summary)
    if named and not (str(head).startswith(named[1].decode()) and branch == repository.branch()):
        with suppress(KbError):
            head = repository.resolve(named[1].decode())
            holders = repository.text("for-each-ref", "--contains", head, "--format=%(refname:lstrip=2)", "refs/heads")
            branch = branch if branch in holders.split() else next(iter(holders.split()), None)
    return Receipt(True, head, branch)


def _run_on(
    repository: Repository, paths: Collection[str], *arguments: str, environment: Mapping[str, str] | None = None
) -> bytes:
    """Retries while another git holds the index."""
    pathspecs = b"\0".join(os.fsencode(literal(path)) for path in paths)
    arguments = (*arguments, "--pathspec-from-file=-", "--pathspec-file-nul")
    pauses = list(_LOCK_PAUSES)
    while True:
        try:
            return run_git(repository.top, *arguments, input=pathspecs, environment=environment, takes_locks=True)
        except GitError as error:
            if not pauses or "index.lock" not in str(error).partition("\n")[0]:
                raise
            time.sleep(pauses.pop(0))


def _checks_messages(repository: Repository) -> bool:
    with suppress(GitError):
        hooks = repository.top / os.fsdecode(repository.run("rev-parse", "--git-path", "hooks")).rstrip("\n")
        return any(os.access(hooks / name, os.X_OK) for name in ("commit-msg", "prepare-commit-msg"))
    return False


def _explain(output: str) -> str:
    if lock := _LOCK.search(output):
        return f"{lock[1]} exists; if no git is running, delete it"
    if "addIgnoredFile" in output or "ignored by" in output:
        return IGNORED
    if "user.email" in output or "empty ident" in output:
        return "git has no identity; set user.name and user.email"
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith("hint:")]
    cause = next((line for line in lines if line.startswith(("fatal:", "error:", "git cannot"))), None)
    said = next((f": {line}" for line in reversed(lines) if "://" not in line), "")  # The last may only point to help.
    return (cause or f"a git hook refused it{said}")[:200]
