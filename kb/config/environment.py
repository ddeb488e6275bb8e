"""The variables with which git tells a hook about one commit. They must not reach any other git command."""

from collections.abc import Mapping

COMMITTING = "KB_COMMITTING"
"""Set for the hooks of kb's own commit, during which the write lock is taken."""

_REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "PREFIX", "NAMESPACE"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
    )
)


def without_repository_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _REPOSITORY_VARIABLES}


def for_daemon(environment: Mapping[str, str]) -> dict[str, str]:
    """A daemon outlives the hook that may have started it, and with it that commit's author and date."""
    passing = ("GIT_AUTHOR_", "GIT_COMMITTER_DATE", "GIT_CONFIG_PARAMETERS", COMMITTING)
    return {name: v for name, v in without_repository_variables(environment).items() if not name.startswith(passing)}
