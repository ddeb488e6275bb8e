"""From a conversation's file to proposals. It opens no store, so a command can run it and leave that to the daemon."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from kb.config.personal import personal_settings
from kb.config.team import team_settings
from kb.learn.extractors import ModelExtractor, RuleExtractor, is_configured
from kb.learn.transcripts import Transcript
from kb.learn.turn import Turn
from kb.model.proposal import Learning
from kb.notices import notify
from kb.store.state.passages_read import PassagesRead
from kb.text.secrets import secret_words, words_of

MOST_LEARNINGS = 2_000

Proposed = TypeVar("Proposed")


class Project(Struct):
    """What an extractor needs to know of the store."""

    folder: str
    state_folder: str
    domain: str | None
    """None while there is nothing to judge by."""


class Extracted(list[Proposed]):
    """The new proposals, and an account of the reading."""

    format: str
    turns: int
    broken_lines: int
    domains: list[str]
    extractor: str
    known: int
    """How many of the learnings found were already remembered, waiting or denied."""


def extract_proposals(
    file: str | os.PathLike[str], project: Project, propose: Callable[[list[Learning]], Iterable[Proposed]], rules: bool
) -> Extracted[Proposed]:
    """`rules` passes over a language model in the personal settings."""

    backend, settings = personal_settings().extractor, team_settings(Path(project.folder))
    passages = PassagesRead(Path(project.state_folder))
    extractor: ModelExtractor | RuleExtractor
    if not rules and is_configured(backend):
        extractor = ModelExtractor(backend, settings, project.domain, passages.load())
    else:
        extractor = RuleExtractor(settings, project.domain)
    transcript = Transcript(file)
    secrets: set[str] = set()
    candidates = list(islice(extractor.extract(_noting_secrets(transcript, secrets)), MOST_LEARNINGS + 1))
    if is_cut := len(candidates) > MOST_LEARNINGS:
        candidates.pop()
        notify(f"{file}: stopped after {MOST_LEARNINGS:,} learnings; split the file to extract from the rest")
    safe = [found for found in candidates if secrets.isdisjoint(words_of(f"{found.memory.content} {found.quotation}"))]
    if repeats := len(candidates) - len(safe):
        notify(f"left out {repeats} statement{'s' * (repeats > 1)} that repeated a secret")
    source = transcript.path.name.encode(errors="replace").decode()
    learnings = [Learning(m.content, m.type, quote, source, transcript.tool, m.session_id) for m, quote in safe]
    extracted = Extracted(propose(learnings) if learnings else ())
    if isinstance(extractor, ModelExtractor) and not is_cut:
        passages.add(extractor.read)
    for warning in (*transcript.warnings, *extractor.warnings):
        notify(warning)
    extracted.format, extracted.turns = transcript.format, transcript.turns
    extracted.broken_lines, extracted.known = transcript.broken_lines, len(learnings) - len(extracted)
    extracted.domains, extracted.extractor = extractor.domains, extractor.name
    return extracted


def _noting_secrets(turns: Iterable[Turn], secrets: set[str]) -> Iterator[Turn]:
    for turn in turns:
        if turn.role == "user":
            secrets.update(secret_words(turn.text))
        yield turn
