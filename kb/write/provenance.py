"""Where a new memory comes from, as far as that can be told."""

import os
from functools import lru_cache
from pathlib import Path

from kb.config.caller import caller_environment, calling_tool
from kb.model.memory import Memory
from kb.store.git.repository import Repository, modified, without_credentials

_AGENT_MARKS = {
    "CLAUDECODE": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": "gemini",
}
_SESSION_VARIABLES = ("KB_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


def fill_in_sources(memory: Memory, repository: Repository | None) -> None:
    environment = caller_environment.get()
    agent = next((name for mark, name in _AGENT_MARKS.items() if environment.get(mark)), None)
    memory.source_tool = memory.source_tool or agent or calling_tool.get()
    memory.session_id = memory.session_id or next(filter(None, map(environment.get, _SESSION_VARIABLES)), None)
    if memory.source_repo:
        memory.source_repo = without_credentials(memory.source_repo)
    if repository:
        origin = _origin(repository, modified(f"{repository.common_dir}/config"))
        memory.source_repo = memory.source_repo or origin
        name = origin.rstrip("/").replace(":", "/").rpartition("/")[2] if origin else _folder_name(repository)
        memory.project = memory.project or name.removesuffix(".git") or None
    if memory.source_file and os.path.isabs(memory.source_file):
        file = Path(os.path.realpath(memory.source_file))
        if repository and file.is_relative_to(repository.top):
            memory.source_file = file.relative_to(repository.top).as_posix()
        else:  # A path on this machine means nothing to the team.
            memory.source_file, memory.metadata = None, {"source": file.name} | memory.metadata


def _folder_name(repository: Repository) -> str:
    """Of the main work tree, so that linked ones are the same project."""
    common = repository.common_dir
    return common.parent.name if common.name == ".git" else common.name


@lru_cache(8)
def _origin(repository: Repository, config_stamp: object) -> str | None:
    return repository.origin()
