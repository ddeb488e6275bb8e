"""Reading a prompt with the conversation before it, when it has no subject of its own."""

import re

from kb.recall.situation import RECENT_FILES, Situation
from kb.recall.task import subject_words

_FUNCTION_WORDS = """
    actually after also an any anything as at be before both but by could did didn't does doesn't don't dont each else
    finally first from has have here if in instead into isn't its just let's lets like make more my need needs next
    not of ones or others our rest same second should some still than them then these they thing things those too us
    use want was way we were when where which why will with would your
"""
_ROUTINE_WORDS = """
    add again apply broke broken bug change changes check clean code commit docs document error errors explain fail
    failed failing fails file files finish fix fixes implement lint pass passing push redo refactor remove rename rerun
    revert review run simplify test tests undo update work working write
"""
_EMPTY = frozenset(_FUNCTION_WORDS.split())
_ROUTINE = frozenset(_ROUTINE_WORDS.split())
"""Steps of any job, which do not say which job it is."""
_REFERS_BACK = re.compile(
    r"^\W*(?:(?:ok|okay|yes|no|good|great|thanks)\W+)*(?:now|and|also|then|next|but|(?:what|how) about)\b"
    r"|\b(?:it|them|those|these|same|too|as well|again|instead|still|the others?|the rest)\b"
    r"|\b(?:this|that)(?:\W*$| (?:one|to|in|for|with|is|was)\b)",
    re.IGNORECASE,
)
_TURNS_AWAY = re.compile(
    r"\b(?:unrelated|separately|by the way|btw|(?:new|different|another) (?:topic|subject|question|task))\b",
    re.IGNORECASE,
)
_MOST_OWN_WORDS = 2
_LONGEST_FOLLOW_UP = 300
_EARLIER_CHARACTERS = 300
_PATH_WORD = re.compile(r"[^\W_]+")


def is_follow_up(prompt: str) -> bool:
    if len(prompt) > _LONGEST_FOLLOW_UP or _TURNS_AWAY.search(prompt):
        return False
    own = {word for word in subject_words(prompt) if not word.isdigit()} - _EMPTY - _ROUTINE
    return not own or (len(own) <= _MOST_OWN_WORDS and bool(_REFERS_BACK.search(prompt)))


def continues(situation: Situation) -> bool:
    """Whether the work is the same as before: there is no new prompt, or it is a follow-up."""
    return all(map(is_follow_up, situation.task.queries))


def last_subject(situation: Situation) -> str:
    """The latest earlier prompt that says what the job is."""
    return next((prompt for prompt in situation.earlier_prompts if not is_follow_up(prompt)), "")


def queries_for(situation: Situation) -> tuple[str, ...]:
    """What to search by. A follow-up is also read with the last prompt that had a subject, and the latest files."""
    own = situation.task.queries
    if not own or not continues(situation):
        return own
    subject = last_subject(situation)
    files = (situation.files or situation.earlier_files)[:RECENT_FILES]
    background = f"{subject[:_EARLIER_CHARACTERS]} {_in_words(files)}".strip()
    says_something = not _EMPTY.issuperset(subject_words(own[0]))
    return own * says_something + (f"{own[0]} {background}",) * bool(background)


def _in_words(files: tuple[str, ...]) -> str:
    """Each file's name and its folder's."""
    parts = (part.rpartition(".")[0] or part for file in files for part in file.rstrip("/").split("/")[-2:])
    return " ".join(dict.fromkeys(word for part in parts for word in _PATH_WORD.findall(part)))
