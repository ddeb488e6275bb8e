"""Starting a new folder of memories."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from kb.config.commit_subject import CONVENTIONAL, PLAIN, follows_convention, worded
from kb.config.personal import read_toml
from kb.config.team import NEW_SETTINGS, SETTINGS_NAME, SOURCES_SETTING, team_settings
from kb.errors import Interrupted, KbError
from kb.notices import notify
from kb.store.atomic import write_atomically
from kb.store.git import commits
from kb.store.git.commits import Receipt
from kb.store.git.repository import GitError, Repository, literal, run_git
from kb.text.encoding import decode, encoding_of

_RECENT_SUBJECTS = ("log", "-30", "--no-merges", "--no-show-signature", "--format=%s")
_SUBJECT_SETTING = f"""
# This repository follows Conventional Commits, so kb's commits do too.
commit_subject = "{CONVENTIONAL}"
"""


def start_folder(root: Path, commit: bool) -> Receipt | None:
    """Create the folder and its settings. None if they are there already."""
    settings = root / SETTINGS_NAME
    if settings.exists() or settings.is_symlink():
        return None
    repository = Repository.around(root)
    path = settings.relative_to(repository.top).as_posix() if repository else ""
    if repository and repository.has("HEAD", path):
        remedy = "`git restore` brings it back, or `git sparse-checkout add` if the checkout is sparse"
        raise KbError(f"git has {path}, though the work tree lacks it; {remedy}")
    is_conventional = bool(repository and follows_convention(_recent_subjects(repository)))
    try:
        write_atomically(settings, (NEW_SETTINGS + _SUBJECT_SETTING * is_conventional).encode())
    except OSError as error:
        raise KbError(f"cannot create {settings}: {error.strerror}") from None
    if is_conventional:
        notify(f'the history follows Conventional Commits, so {SETTINGS_NAME} sets commit_subject = "{CONVENTIONAL}"')
    subject = worded(CONVENTIONAL if is_conventional else PLAIN, "Start a folder of memories")
    return _commit(settings, subject, commit)


def turn_on_sources(root: Path, commit: bool) -> Receipt | None:
    """In a folder that is set up. None if its settings name their sources already."""
    settings, team = root / SETTINGS_NAME, team_settings(root)
    if "sources" in read_toml(settings):
        return None
    data = settings.read_bytes()
    mark, codec = encoding_of(data)
    text = decode(data)
    # First, because a key after a table's heading would belong to that table.
    added = f"{SOURCES_SETTING}\n".replace("\n", "\r\n" if "\r\n" in text else "\n")
    repository = Repository.around(root)
    is_edited = bool(repository and repository.run("status", "--porcelain", "--ignored", "--", literal(str(settings))))
    try:
        write_atomically(settings, mark + (added + text).encode(codec))
    except OSError as error:
        raise KbError(f"cannot change {settings}: {error.strerror}") from None
    if is_edited:
        return Receipt(note=f"{SETTINGS_NAME} holds changes of yours")
    return _commit(settings, worded(team.commit_subject, "Read the repository's guidance"), commit and team.commit)


def _commit(settings: Path, message: str, commit: bool) -> Receipt:
    repository = Repository.around(settings.parent)
    if not repository or not commit:
        return Receipt(note="committing is turned off" if repository else "the folder is not in a git repository")
    path = settings.relative_to(repository.top).as_posix()
    outcome = commits.commit(repository, [path], message)
    if outcome.interrupted:
        state = "committed" if outcome.receipt.committed else "written, but not committed"
        raise Interrupted(f"interrupted; {path} is {state}")
    return outcome.receipt


def _recent_subjects(repository: Repository) -> list[str]:
    try:
        return repository.text(*_RECENT_SUBJECTS).splitlines()
    except GitError:
        return []


def start_personal_repository(root: Path) -> None:
    """This repository is kb's own, so it gets an identity where the user has none."""
    if (root / ".git").exists():
        return
    with suppress(GitError, OSError):
        root.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Made aside, because half a repository would pass for a whole one ever after.
        with TemporaryDirectory(prefix=".kb-", dir=root) as name:
            draft = Path(name)
            run_git(draft, "init", "--quiet")
            try:
                run_git(draft, "var", "GIT_COMMITTER_IDENT")
            except GitError:
                run_git(draft, "config", "user.name", "kb")
                run_git(draft, "config", "user.email", "kb@localhost")
            (draft / ".git").rename(root / ".git")
