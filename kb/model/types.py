"""The table of memory types, which drives ageing, ranking, extraction and help."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from kb.errors import InvalidInputError

Share = Annotated[float, Meta(ge=0, le=1)]


class MemoryType(StrEnum):
    INVARIANT = "invariant"
    GOLDEN_PATH = "golden_path"
    PATTERN = "pattern"
    DECISION = "decision"
    ANTIPATTERN = "antipattern"
    CHARACTER = "character"
    WORLD_RULE = "world_rule"
    SETTING = "setting"
    VOICE = "voice"
    PLOT_THREAD = "plot_thread"
    FACT = "fact"
    PROCEDURAL = "procedural"
    EPISODIC = "episodic"
    CODE = "code"
    ERROR = "error"
    USER = "user"


class TypeSpec(Struct, frozen=True):
    name: str
    domain: str = "any"
    half_life: Annotated[float, Meta(gt=0)] | None = 365
    """In days. None never fades."""
    floor: Share = 0.3
    boost: Share = 0.0
    description: str = ""
    cues: tuple[str, ...] = ()
    """Plain phrases that mark a sentence of a conversation as this type."""


class DomainSpec(Struct, frozen=True, forbid_unknown_fields=True):
    """A kind of project that `kb.toml` adds or adjusts."""

    description: str = ""
    cues: tuple[str, ...] = ()
    """Plain words and phrases that are typical of such a project."""


BUILT_IN_TYPES = (
    TypeSpec("invariant", "code", None, 1.0, 0.25, "A rule that must hold. Use it where breaking the rule does harm."),
    TypeSpec("golden_path", "code", 30, 0.05, 0.15, "The team's steps for a recurring job. Use it for recipes."),
    TypeSpec("pattern", "code", 90, 0.15, 0.10, "How code is written here. Use it for conventions and style."),
    TypeSpec("decision", "code", 365, 0.30, 0.10, "A choice and its reason. Use it to keep a question settled."),
    TypeSpec("antipattern", "code", 14, 0.02, 0.05, "Something to stay away from. Use it when a mistake recurs."),
    TypeSpec("character", "writing", None, 1.0, 0.0, "Someone in the story. Use it for their role, traits and ties."),
    TypeSpec(
        "world_rule", "writing", None, 1.0, 0.25, "A law of the story's world. Use it for what no scene may defy."
    ),
    TypeSpec("setting", "writing", 365, 0.30, 0.0, "A place or period. Use it for where, when and how it feels."),
    TypeSpec("voice", "writing", 365, 0.30, 0.0, "How the prose sounds. Use it for viewpoint, tense and habits."),
    TypeSpec("plot_thread", "writing", 90, 0.15, 0.0, "A promise to the reader. Use it until the story pays it off."),
    TypeSpec("fact", "any", 365, 0.30, 0.05, "Something that is so. Use it for values, addresses and limits."),
    TypeSpec("procedural", "any", 90, 0.15, 0.10, "Instructions. Use it for set-up, releases and other how-tos."),
    TypeSpec("episodic", "any", 30, 0.05, 0.0, "Something that happened. Use it for incidents and meetings."),
    TypeSpec("code", "any", 180, 0.15, 0.0, "A piece of code. Use it for a snippet worth reusing."),
    TypeSpec("error", "any", 90, 0.15, 0.05, "A failure and its cure. Use it once you have fixed one."),
    TypeSpec("user", "any", None, 1.0, 0.05, "A preference of your own. Use it for what the team need not share."),
)

RULE_TYPES = frozenset({MemoryType.INVARIANT, MemoryType.WORLD_RULE})
"""The types that bind whoever reads them."""


def snake_case(name: str) -> str:
    """`Golden Path`, `golden-path` and `goldenPath` all become `golden_path`."""
    return re.sub(r"[\s_-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip())).lower()


class TypeTable:
    """The built-in types, with a team's own laid over them."""

    def __init__(self, added: Iterable[TypeSpec] = ()) -> None:
        self._specs = {spec.name: spec for spec in (*BUILT_IN_TYPES, *added)}
        self._spellings = {"procedure": "procedural", "procedures": "procedural"}
        for name in self._specs:
            joined = name.replace("_", "")
            for plural in (joined + "s", joined + "es", joined[:-1] + "ies", joined[:-2] + "es"):
                self._spellings[plural] = name
        self._spellings |= {name.replace("_", ""): name for name in self._specs}

    def __iter__(self) -> Iterator[TypeSpec]:
        return iter(self._specs.values())

    def __contains__(self, name: str) -> bool:
        return name in self._specs

    def __getitem__(self, name: str) -> TypeSpec:
        """A type that only a file names ages like a fact, with no boost."""
        return self._specs.get(name) or TypeSpec(name)

    def recognise(self, spelling: str) -> str | None:
        """The type meant by a spelling in any case, singular or plural."""
        return self._spellings.get(re.sub(r"[\s_-]+", "", spelling.lower()))

    def require(self, spelling: str) -> str:
        name = self.recognise(spelling)
        if name is None:
            raise InvalidInputError(f"unknown type {spelling!r}; choose from {', '.join(self._specs)}")
        return name
