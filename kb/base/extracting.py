"""Extracting proposals from conversations."""

import os
from collections import Counter
from itertools import islice

from kb.base.operations import operation
from kb.base.proposing import Proposing
from kb.model.proposal import Proposal
from kb.notices import notify
from kb.personal import personal_settings

MOST_CANDIDATES = 2_000


class Extracted(list[Proposal]):
    """The new proposals, and an account of the reading."""

    format: str
    turns: int
    broken_lines: int
    domains: list[str]
    extractor: str
    known: int
    """How many of the learnings found were already remembered, waiting or denied."""


class Extracting(Proposing):
    @operation
    def extract(self, file: str | os.PathLike[str], *, rules: bool = False) -> Extracted:
        """Propose the learnings in a conversation. `rules` passes over a language model in the personal settings."""
        from kb.curate.extraction import ModelExtractor, RuleExtractor, is_configured
        from kb.exchange.transcripts import Transcript
        from kb.store.passages import PassagesRead

        self._catch_up()
        backend, project = personal_settings().extractor, self._project_domain()
        passages = PassagesRead(self._home.state_folder)
        extractor: ModelExtractor | RuleExtractor
        if not rules and is_configured(backend):
            extractor = ModelExtractor(backend, self.settings, project, passages.load())
        else:
            extractor = RuleExtractor(self.settings, project)
        transcript = Transcript(file)
        candidates = list(islice(extractor.extract(transcript), MOST_CANDIDATES + 1))
        if is_cut := len(candidates) > MOST_CANDIDATES:
            candidates.pop()
            notify(f"{file}: stopped after {MOST_CANDIDATES:,} learnings; split the file to extract from the rest")
        for memory, _ in candidates:
            memory.source_tool = transcript.tool
        source = transcript.path.name.encode(errors="replace").decode()
        proposals = [Proposal(memory=memory, source=source, quotation=quote) for memory, quote in candidates]
        extracted = Extracted(self.propose_many(proposals) if proposals else ())
        if isinstance(extractor, ModelExtractor) and not is_cut:
            passages.add(extractor.read)
        for warning in (*transcript.warnings, *extractor.warnings):
            notify(warning)
        extracted.format, extracted.turns = transcript.format, transcript.turns
        extracted.broken_lines, extracted.known = transcript.broken_lines, len(proposals) - len(extracted)
        extracted.domains, extracted.extractor = extractor.domains, extractor.name
        return extracted

    @operation
    def domain(self) -> str:
        """The kind of project: the one that `kb.toml` names, else the one that the memories suggest."""
        from kb.curate.domain import DEFAULT_DOMAIN

        self._catch_up()
        return self._project_domain() or DEFAULT_DOMAIN

    def _project_domain(self) -> str | None:
        """None while there is nothing to judge by."""
        from kb.curate.domain import project_domain

        entries = [entry for entry in self._home.catalog.entries() if entry.usable]
        if not entries and not self.settings.domain:
            return None
        spread = entries[:: len(entries) // 100 + 1]
        texts = (entry.fields()["content"][:400] for entry in spread)
        return project_domain(self.settings, Counter(entry.type for entry in entries), texts)
