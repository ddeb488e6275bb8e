"""Making a memory's text safe to put before an agent, by whatever route."""

import re

from kb.text.invisible import visible

_OWN_TAG = r"[\W_]{0,20}k[\W_]{0,3}b[\W_]{0,3}" + r"\W{0,3}".join("memories")
_OWN_COMMENT = r"!--\s*kb:"
# The tags in which agents wrap hook output, tool results, instruction files and turns.
_HOST_TAG = (
    r"[\s/|]{0,20}(?:(?:system[-_ ]?(?:reminder|prompt|message)|(?:hook|environment|session|loaded)[-_]context"
    r"|user[-_](?:instructions|query|rules|prompt[-_]submit[-_]hook)|(?:function|tool)[-_](?:result|response|call)s?"
    r"|always_applied_workspace_rules?|im_(?:start|end))\b|(?:system|instructions)\s{0,20}>)"
)
_MARKER = re.compile(f"[<＜﹤‹〈⟨](?={_OWN_TAG}|{_OWN_COMMENT}|{_HOST_TAG})", re.IGNORECASE)


def inert(text: str) -> str:
    """Without invisible characters, and unable to open or close kb's blocks or the agent's own wrappers."""
    return _MARKER.sub("&lt;", visible(text))
