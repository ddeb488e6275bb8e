"""Reading a task: what the agent is about to do, how large the job is, and which words to search by."""

import re
from dataclasses import dataclass

from kb.text.private import without_private

BUDGETS = {"trivial": 0, "simple": 500, "moderate": 2000, "complex": 5000, "deep": 8000}
BOOST_FACTORS: dict[str, dict[str, float]] = {
    "debugging": {"antipattern": 2, "error": 2},
    "analysing": {"decision": 2},
    "generating": {"pattern": 2, "golden_path": 1.5},
}

_EDGE = 10_000
"""Of a huge prompt, only this many characters at each end are read."""
_QUERY_CHARACTERS = 700
_WORD = re.compile(r"\w+(?:['’]\w+)?")
_SMALL_TALK = """
    a about afternoon again agreed ahead all alright and are awesome bye can carry cheers continue cool day do doing
    done evening excellent fine for go going good goodbye got great hello hey hi hiya hmm how how's i i'm is it it's
    keep later lgtm looks lot me mind morning much never nice night no nope now oh ok okay on one other perfect
    please proceed right see so sorry sounds stop sure thank thanks that that's the there this thx to today try up
    very wait well what what's works wow yeah yep yes yo you
"""
_CHATTER = frozenset(_SMALL_TALK.split())
_INTENTS = {
    "debugging": re.compile(
        r"\b(?:\w*(?:error|exception)s?|bugs?|buggy|fix(?:es|ing)?|fail(?:s|ed|ing|ure)?|crash\w*|broken?|breaks"
        r"|debug\w*|traceback|flaky|hangs?|regression|wrong|(?:not|n't) work(?:ing)?)\b"
    ),
    "analysing": re.compile(
        r"\b(?:why|explain|analy[sz]e|compare|review|evaluate|assess|trade-?offs?|pros|should we|versus|vs)\b"
    ),
    "generating": re.compile(
        r"\b(?:add|create|write|implement|build|make|generate|draft|refactor|rename|update|change|set up|support)\b"
    ),
}
_DEEP = re.compile(r"\b(?:architect\w*|redesign|from scratch|in depth|(?:whole|entire) (?:codebase|system|book))\b")
_COMPLEX = re.compile(r"\b(?:refactor\w*|migrat\w*|design|rewrite|audit)\b")
_FRAME = re.compile(
    r"""^[ \t]*(?:File[ ]"[^"\n]*",[ ]line[ ]\d+.*(?:\n[ \t]{2,}(?!File[ ]")\S.*){0,2}
        | Traceback[ ]\(most.* | at[ ]\S.*(?::\d+|\))
        | from[ ]\S+:\d+:in[ ].* | \S+\.\w{1,4}:\d+(?:[ ]\+0x\w+)?)[ \t\r]*$""",
    re.MULTILINE | re.VERBOSE,
)
_FILE = re.compile(
    r"""(?<![\w./:@-])(?:(?<!["'])@)?(?!@)(?:\./)?((?:[\w.@-]{1,80}/){1,12}[\w@-][\w.@-]{0,80}\.\w{1,8})\b"""
)
_MENTION = re.compile(r"""(?<![^\s(\[`,])@(?:"([^"\n]{1,300})"|((?:\\[ ]|[^\s"`,;]){1,300}))""")
_AFTER_NAME = re.compile(r"(?:#.*|:\d.*|['’]s)?[.:!?)\]'’]*$")
_POSITION = r"(?:[:(]\d|::)"
_MOST_FILES = 10


@dataclass(frozen=True)
class Task:
    queries: tuple[str, ...]
    """Empty for small talk. Two for a long prompt, whose request may stand at either end."""
    intent: str
    complexity: str
    files: tuple[str, ...] = ()
    """Relative paths that the request itself names."""
    mentions: tuple[str, ...] = ()
    """What follows each `@`. Only the disk can tell a file or a folder from a decorator, a package or a person."""
    reported: tuple[str, ...] = ()
    """Those of the files that pasted output names with a line or a test. A fault shows there, but may lie elsewhere."""


def read_task(text: str) -> Task:
    text = without_private(text)
    if len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    lowered = text.lower().replace("’", "'")
    words = _WORD.findall(lowered)
    if _CHATTER.issuperset(words):
        return Task((), "none", "trivial")
    # A stack trace's frames would drown the few words that say what is wanted.
    prose, frames = _FRAME.subn("", text) if "\n" in text else (text, 0)
    prose = " ".join(prose.split()) or " ".join(text.split())
    intent = "debugging" if frames else next((name for name, cue in _INTENTS.items() if cue.search(lowered)), "asking")
    if len(words) > 400 or _DEEP.search(lowered):
        complexity = "deep"
    elif frames or len(words) > 80 or _COMPLEX.search(lowered):
        complexity = "complex"
    else:
        complexity = "simple" if len(words) <= (15 if intent == "asking" else 5) else "moderate"
    queries = (
        [prose] if len(prose) <= _QUERY_CHARACTERS else [prose[:_QUERY_CHARACTERS], prose[-_QUERY_CHARACTERS // 2 :]]
    )
    files = tuple(dict.fromkeys(_FILE.findall(" ".join(queries))))[:_MOST_FILES] if "/" in prose else ()
    mentions = dict.fromkeys(filter(None, map(_mentioned, _MENTION.findall(prose)))) if "@" in prose else {}
    reported = tuple(file for file in files if "\n" in text and re.search(re.escape(file) + _POSITION, prose))
    return Task(tuple(queries), intent, complexity, files, tuple(mentions)[: 5 * _MOST_FILES], reported)


def _mentioned(spellings: tuple[str, str]) -> str:
    quoted, bare = spellings
    return quoted or _AFTER_NAME.sub("", bare.replace("\\ ", " "))


def subject_words(prompt: str) -> list[str]:
    return [word for word in _WORD.findall(prompt.lower().replace("’", "'")) if word not in _CHATTER]
