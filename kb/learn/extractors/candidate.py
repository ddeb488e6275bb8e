"""What both extractors take and give."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from kb.config.team import TeamSettings
from kb.learn.domain import SAMPLE_CHARACTERS, conversation_domain
from kb.learn.turn import Turn
from kb.model.memory import Memory


class Candidate(NamedTuple):
    memory: Memory
    quotation: str
    """The words of the conversation that the memory came from."""


def conversations(
    turns: Iterable[Turn], settings: TeamSettings, project: str | None
) -> Iterator[tuple[str, Iterator[Turn]]]:
    """Each conversation's domain and turns. Only its opening is held in memory."""
    for _, rest in groupby(turns, attrgetter("conversation")):
        opening, size = [], 0
        while size < SAMPLE_CHARACTERS and (turn := next(rest, None)):
            opening.append(turn)
            size += len(turn.text)
        yield conversation_domain(settings, (turn.text for turn in opening), project), chain(opening, rest)
