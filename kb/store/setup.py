"""Starting a new folder of memories."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from kb.errors import KbError
from kb.store import commits
from kb.store.commits import Receipt
from kb.store.files import write_atomically
from kb.store.git import GitError, Repository, run_git
from kb.store.team import NEW_SETTINGS, SETTINGS_NAME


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
    try:
        write_atomically(settings, NEW_SETTINGS.encode())
    except OSError as error:
        raise KbError(f"cannot create {settings}: {error.strerror}") from None
    if not repository or not commit:
        return Receipt(note="committing is turned off" if repository else "the folder is not in a git repository")
    return commits.commit(repository, [path], "Start a folder of memories")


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
