"""The files of the repository that a memory is about."""

import os
import re
import stat
import unicodedata
from pathlib import Path

from kb.hosts import reader_of
from kb.model.memory import Memory
from kb.text.fences import without_fences
from kb.text.memo import memo
from kb.text.sentences import sentences

_LONGEST_READ = 20_000
_MOST_MENTIONS = 20
_ENDING = re.compile(r"\.[A-Za-z]")
# A whole word only, so that no part of a URL, a glob, a variable or an absolute path is taken for a name.
_NAME = re.compile(
    r"""(?<![^\s`'"(\[“‘])(?:\./)?([\w.][\w./-]{0,250}\.[A-Za-z][A-Za-z0-9]{0,9})"""
    r"""(?::\d+(?:[-:]\d+)?|#L\d[\w-]*|::[\w:]+)?(?=[.,:;!?]*(?:[\s`'")\]”’]|$))"""
)
_PLACE = re.compile(r"(?::\d+(?:[-:]\d+)?|#.*|::[\w:]+)$")
_NEED_NOT_EXIST = re.compile(
    r"\b(?:e\.g|example|instance|such as|like|say|if|never|not|no longer|don['’]t|avoid|instead|was|were|used to"
    r"|old|former(?:ly)?|legacy|will|would|todo|new|add|copy|cp|touch|writes?|written|outputs?|optional|upstream|their"
    r"|(?:creat|generat|produc|remov|delet|mov|renam|replac|ignor|gitignor)(?:e[sd]?|ing)|dropped|untracked)\b",
    re.IGNORECASE,
)
_NOT_KEPT = re.compile(
    r"(?:^|/)(?:\.git|\.?venv|node_modules|dist|build|target|out|coverage|te?mp|logs?|\.?cache)/"
    r"|(?<![a-z])(?:foo|bar|baz|my|your|some|example|xxx+|name|path/to|local|secrets?|env|log|pid|sock)(?![a-z])"
    r"|NNN|YYYY|XX|NAME|(?:^|/)(?:My|Your|Foo)[A-Z.]"
)
_TRANSCRIPTS = (".jsonl",)


def missing_files(memory: Memory, top: Path) -> list[str]:
    """The memory's own file and those that it clearly mentions, if they are gone. In doubt a name is left out."""
    if memory.namespace_id != "repo":
        return []
    gone = [name for name in source_files(memory) if not is_rule_file(name) and not _exists(top, name)]
    for name, is_clear in _mentions(memory.content[:_LONGEST_READ]):
        # Without git, a first folder that is there is the evidence that the path is one of this repository.
        if is_clear and name not in gone and not _exists(top, name) and _exists(top, name.partition("/")[0]):
            gone.append(name)
    return gone


def source_files(memory: Memory) -> list[str]:
    """The files that the header names, if they lie in the repository."""
    data = memory.structured_data or {}
    names = (memory.source_file, data.get("file_path") if memory.type == "code" else None)
    paths = (_PLACE.sub("", name.strip()).replace("\\", "/") for name in names if isinstance(name, str))
    tidy = (os.path.normpath(path).replace(os.sep, "/") for path in paths if path and not path.endswith(_TRANSCRIPTS))
    return [path for path in dict.fromkeys(tidy) if _is_inside(path)]


def is_rule_file(name: str) -> bool:
    """An agent's instructions. A memory is copied from such a file, is not about it, and may well outlive it."""
    return bool(reader_of(name))


def mentioned_names(memory: Memory) -> list[str]:
    """Whatever the text spells like the name of a file. Only git can tell which of them ever were one."""
    return [name for name, _ in _mentions(memory.content[:_LONGEST_READ])]


def _find_mentions(content: str) -> tuple[tuple[str, bool], ...]:
    """Each name, and whether it is clearly a path that the text expects to be there."""
    found: dict[str, bool] = {}
    for sentence in filter(_ENDING.search, sentences(without_fences(content))):
        if names := [name for name in _NAME.findall(sentence) if _is_inside(name)]:
            expected = not _NEED_NOT_EXIST.search(_NAME.sub("", sentence) + " e.g" * ("e.g" in names))
            for name in names:
                found[name] = found.get(name, True) and expected and "/" in name and not _NOT_KEPT.search(name)
    ranked = sorted(found.items(), key=lambda mention: "/" not in mention[0])
    return tuple(ranked[:_MOST_MENTIONS])


_mentions = memo(_find_mentions, lambda content: 300 + len(content), 2)


def _is_inside(path: str) -> bool:
    return path.isprintable() and ":" not in path and path[0] != "~" and not {"", ".", ".."} & set(path.split("/"))


def _exists(top: Path, name: str) -> bool:
    """What lies behind a link, or cannot be looked at, is taken to be there."""
    for spelling in dict.fromkeys((name, unicodedata.normalize("NFD", name))):
        location = str(top)
        try:
            for part in spelling.split("/"):
                location = f"{location}/{part}"
                if stat.S_ISLNK(os.lstat(location).st_mode):
                    break
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            pass
        return True
    return False
