"""Where a new memory comes from, as far as that can be told."""

import os
from functools import lru_cache
from pathlib import Path

from kb.config.caller import caller_environment, calling_tool
from kb.config.checkouts import repository_folder
from kb.hosts import HOSTS, running_in
from kb.model.memory import Memory
from kb.store.git.repository import Repository, modified, without_credentials

_SESSION_VARIABLES = ("KB_SESSION_ID", *(host.session_variable for host in HOSTS if host.session_variable))


def fill_in_sources(memory: Memory, repository: Repository | None) -> None:
    environment = caller_environment.get()
    agent = running_in(environment)
    memory.source_tool = memory.source_tool or (agent.source_tool if agent else calling_tool.get())
    memory.session_id = memory.session_id or next(filter(None, map(environment.get, _SESSION_VARIABLES)), None)
    if memory.source_repo:
        memory.source_repo = without_credentials(memory.source_repo)
    if repository:
        origin = _origin(repository, modified(f"{repository.common_dir}/config"))
        memory.source_repo = memory.source_repo or origin
        name = (origin or "").rstrip("/").replace(":", "/").rpartition("/")[2]
        name = name if origin else os.path.basename(repository_folder(repository.common_dir))
        memory.project = memory.project or name.removesuffix(".git") or None
    if memory.source_file and os.path.isabs(memory.source_file):
        file = Path(os.path.realpath(memory.source_file))
        if repository and file.is_relative_to(repository.top):
            memory.source_file = file.relative_to(repository.top).as_posix()
        else:  # A path on this machine means nothing to the team.
            memory.source_file, memory.metadata = None, {"source": file.name} | memory.metadata


@lru_cache(8)
def _origin(repository: Repository, config_stamp: object) -> str | None:
    return repository.origin()
