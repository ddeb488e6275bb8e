"""From a conversation's file to proposals. It opens no store, so a command can run it and leave that to the daemon."""

import os
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from kb.config.personal import personal_settings
from kb.config.team import team_settings
from kb.learn.extractors import ModelExtractor, RuleExtractor, is_configured
from kb.learn.transcripts import Transcript
from kb.model.proposal import Learning
from kb.notices import notify
from kb.store.state.passages_read import PassagesRead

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
    candidates = list(islice(extractor.extract(transcript), MOST_LEARNINGS + 1))
    if is_cut := len(candidates) > MOST_LEARNINGS:
        candidates.pop()
        notify(f"{file}: stopped after {MOST_LEARNINGS:,} learnings; split the file to extract from the rest")
    source = transcript.path.name.encode(errors="replace").decode()
    learnings = [Learning(m.content, m.type, quote, source, transcript.tool, m.session_id) for m, quote in candidates]
    extracted = Extracted(propose(learnings) if learnings else ())
    if isinstance(extractor, ModelExtractor) and not is_cut:
        passages.add(extractor.read)
    for warning in (*transcript.warnings, *extractor.warnings):
        notify(warning)
    extracted.format, extracted.turns = transcript.format, transcript.turns
    extracted.broken_lines, extracted.known = transcript.broken_lines, len(learnings) - len(extracted)
    extracted.domains, extracted.extractor = extractor.domains, extractor.name
    return extracted
