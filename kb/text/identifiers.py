"""The identifiers that a text names, and those that a piece of code holds."""

import builtins
import keyword
import re
from itertools import pairwise

from kb.text.fences import code_in, without_fences

_DOTTED = re.compile(r"(?<![\w/\\-])[A-Za-z_]\w{0,80}+(?:(?:\.|::)[A-Za-z_]\w{0,80}+){0,8}+(?![\w/-])", re.ASCII)
_DOT = re.compile(r"\.|::")
_COMPOUND = re.compile(r"[A-Za-z0-9]_+[A-Za-z0-9]|^[a-z]{2,}[A-Z][a-z]")
_HUMPED = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_ALONE = re.compile(r"[@.<]?([A-Za-z_]\w{2,80})(?:\(.{0,20}\)|!|>)?|import (\w+)")
_IN_USE = re.compile(
    r"""(?:\b(?:import|from|new|use|extends|raise|except|require\() ?["']?|[@<\[]|: |-> )([A-Za-z_]\w*+)"""
    r"|\b([A-Za-z_]\w*+)(?=[(<\[]|!\(|\.[A-Za-z_]|::)"
)
_FILE_ENDINGS = re.compile(r"md|mdx|txt|py|pyi|[cm]?[jt]sx?|json|ya?ml|toml|lock|cfg|ini|sh|rs|go|html|css|com|org|io")
_EVERYDAY = """
    self cls this const let var function func new null nil undefined true false void string number boolean export
    default interface struct enum public private static switch case catch throw extends package main init test tests
    name value data result error errors get add run args kwargs key item items index text file path config options
    message content context response request client server model user app src lib docs log length push append json
    require module props state status description title url time string promise array optional __init__ __name__
"""
_COMMON = frozenset(word.lower() for word in (*keyword.kwlist, *dir(builtins), *_EVERYDAY.split())) - {
    *("print", "eval", "exec", "breakpoint", "float")
}


def named_identifiers(text: str) -> set[str]:
    """Compound names anywhere outside its code blocks, and plain ones that stand alone in a code span."""
    found = {name for span in code_in(text) if (alone := _ALONE.fullmatch(span)) for name in alone.groups() if name}
    for dotted in _DOTTED.findall(without_fences(text)):
        parts = _DOT.split(dotted)
        if len(parts) > 1 and (_FILE_ENDINGS.fullmatch(parts[-1]) or len(parts[-1]) < 2):
            continue
        if len(parts) > 1:
            found.add(".".join(parts[-2:]))
        if _COMPOUND.search(parts[-1]) or _HUMPED.search(parts[-1]):
            found.add(parts[-1])
    return {name for name in found if name.lower() not in _COMMON}


def held_identifiers(code: str) -> set[str]:
    """Compound names anywhere, and plain ones where they are used as code is: called, imported, or looked into."""
    found = {before or after for before, after in _IN_USE.findall(code)}
    for dotted in _DOTTED.findall(code):
        parts = _DOT.split(dotted)
        found.update(map(".".join, pairwise(parts)), filter(_COMPOUND.search, parts))
    for imported in re.findall(r"\bimport [ {(]*+([\w, ]++)", code):
        found.update(imported.replace(",", " ").split())
    return {name for name in found if name.lower() not in _COMMON}
