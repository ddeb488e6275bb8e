"""JSON Lines: one memory a line, with everything that its file says."""

from collections.abc import Iterable

import msgspec

from kb.model.memory import Memory

NOT_STORED = ("recency", "muted", "caution", "version", "embedding", "score", "passage")
"""What kb computes for a memory, and so neither exports nor imports."""


def to_jsonl(memories: Iterable[Memory]) -> str:
    rows = ({key: value for key, value in memory.to_json().items() if key not in NOT_STORED} for memory in memories)
    text = msgspec.json.Encoder().encode_lines(rows).decode()
    # Some readers end a line at these, and terminals obey the C1 controls.
    return text.translate({code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)})
