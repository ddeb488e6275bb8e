"""pyproject.toml declares the packages that the source imports, and no others."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

TOP = Path(__file__).parents[2]
OWN = ("kb", "indexer")
DECLARED = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]["dependencies"]
LOADED_BY_NAME = {"detect_secrets": "kb/text/secrets", "httptools": "kb/rpc"}


def plain(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def sources(*folders):
    return [file.read_text(encoding="utf-8") for folder in folders for file in (TOP / folder).rglob("*.py")]


def imported():
    for node in (node for source in sources(*OWN) for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
    yield from (name for name, folder in LOADED_BY_NAME.items() if any(name in text for text in sources(folder)))


def test_the_imported_packages_are_the_declared_ones():
    providers = packages_distributions()
    modules = set(imported()) - sys.stdlib_module_names - set(OWN)
    assert {plain(name) for module in modules for name in providers.get(module, [module])} == set(map(plain, DECLARED))


def test_each_is_bounded_below_its_next_breaking_version():
    for requirement in DECLARED:
        lowest, limit = (list(map(int, bound.split("."))) for bound in re.search(">=(.+),<(.+)", requirement).groups())
        assert limit <= ([lowest[0] + 1] if lowest[0] else [0, lowest[1] + 1]), requirement
