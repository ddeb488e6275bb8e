"""Where in a header a new key goes.

Git merges two changes only if an unchanged line stands between them. So the keys that change independently are kept
in separate gaps between the lines that stay, and the choice of a gap depends only on the header, so that two branches
choose alike.
"""

from collections.abc import Iterable

from kb.model.header_keys import KEYS
from kb.model.header_values import field_name
from kb.store.format.yaml_header import blocks

_BEFORE, _AFTER = False, True
_GROUPS = {
    "pin": ("project", _AFTER),
    "revision": ("created_at", _AFTER),
    "tags": ("type", _AFTER),
    "status": ("id", _AFTER),
    "count": ("id", _BEFORE),
    "rivals": ("project", _BEFORE),
    "severity": ("source_tool", _BEFORE),
    "context": ("created_at", _BEFORE),
    "reach": ("source_tool", _AFTER),
    "title": ("type", _BEFORE),
    "related": ("source_repo", _BEFORE),
}
"""Each `Key.place` stands beside a lasting key, if that gap is free. Where there are too few, the last ones share."""
_RANKS = {key.name: list(_GROUPS).index(key.place) for key in KEYS.values() if key.place}


def is_lasting(name: str) -> bool:
    return name not in _RANKS


def spaced(entries: list[list[str]]) -> list[str]:
    """A new header's lines from those of its lasting keys, with enough empty ones between to give each group a gap."""
    wanted = len(_GROUPS) - len(entries) - 1
    return [line for number, entry in enumerate(entries) for line in [""] * (0 < number <= wanted) + entry]


def places(lines: list[str], names: Iterable[str]) -> dict[str, int]:
    """For each key that the header lacks, the line that it goes before. `lines` starts and ends with an empty one."""
    found = {block.start: (field_name(block.key) or block.key, block.end) for block in blocks(lines)}
    ends = [1]
    """Of each gap."""
    taken: dict[int, int] = {}
    """The first group in each gap that has any."""
    gaps_beside: dict[tuple[str, bool], int] = {}
    group_ends: dict[int, int] = {}
    number = 1
    while number < len(lines) - 1:
        name, end = found.get(number, ("", number + 1))
        if name in _RANKS:
            gap = len(ends) - 1
            ends[gap] = group_ends[_RANKS[name]] = end
            taken[gap] = min(_RANKS[name], taken.get(gap, len(_GROUPS)))
        else:
            gaps_beside |= {(name, _BEFORE): len(ends) - 1, (name, _AFTER): len(ends)}
            ends.append(end)
        number = end

    # A title or summary changes so seldom that it leaves the header's end, the natural place, to the first group.
    if taken.get(len(ends) - 1) == _RANKS["title"]:
        del taken[len(ends) - 1]
    # A comment belongs to the key below it, and the id goes on top.
    usable = [gap for gap, end in enumerate(ends) if end not in found or not lines[end - 1].lstrip().startswith("#")]
    if ("id", _AFTER) not in gaps_beside and ends[0] == 1:
        taken[0] = -1
    # The two commonest changes matter more than a gap's sole use, so one may go before the keys that stand in it.
    spare = [start for start, (name, _) in found.items() if name in _RANKS and _RANKS[name] > _RANKS["updated_at"]]
    spare = [start for start in spare if start > min(found) and not lines[start - 1].lstrip().startswith("#")]
    for rank, beside in enumerate(_GROUPS.values()):
        if rank not in group_ends:
            free = [gap for gap in usable if gap not in taken]
            home = gaps_beside.get(beside)
            gap = home if home in free else free[-1] if free else max(usable, key=taken.__getitem__)
            taken[gap] = min(rank, taken.get(gap, rank))
            is_shared = rank == _RANKS["updated_at"] and ends[gap] == group_ends[_RANKS["pinned"]]
            group_ends[rank] = spare[0] if is_shared and spare else ends[gap]
    return {name: group_ends[_RANKS.get(name, 1 if name == "created_at" else len(_GROUPS) - 1)] for name in names}
