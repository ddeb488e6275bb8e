"""Run this file to write docs/header.schema.json from the table of header keys."""

import json
from pathlib import Path

from kb import ChangeReason, MemoryType
from kb.model.header_keys import KEYS

FILE = Path(__file__).parents[1] / "docs/header.schema.json"

_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_CLOCK = r"[T ]\d{2}:\d{2}(:\d{2}(\.\d+)?)?(Z|[+-]\d{2}:?\d{2})?"
_DEFINITIONS = {
    "text": {"type": ["string", "number", "boolean", "null"]},
    "list": {"type": ["array", "string", "number", "null"]},
    "flag": {"type": ["boolean", "null"]},
    "time": {"type": ["string", "null"], "pattern": f"^{_DATE}({_CLOCK})?$"},
}
_TEXT, _LIST, _FLAG, _TIME = ({"$ref": f"#/definitions/{name}"} for name in _DEFINITIONS)
_KINDS = {
    **dict.fromkeys(("title", "text", "name", "regex"), _TEXT),
    **dict.fromkeys(("tags", "patterns", "links", "texts"), _LIST),
    "flag": _FLAG,
    "time": _TIME,
    "id": {"type": ["string", "number", "null"], "maxLength": 200},
    "type": {"anyOf": [{"enum": list(MemoryType)}, _LIST]},
    "reason": {"enum": [*ChangeReason, None]},
    "count": {"type": ["integer", "null"], "minimum": 0},
    "status": {"anyOf": [{"enum": ["active", "resolved", "superseded"]}, _LIST]},
    "severity": {"enum": ["error", "warning", None]},
    "mapping": {"type": ["object", "null"]},
}


def generated():
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "The header of a kb memory",
        "description": "Every key is optional, and unknown keys are kept.",
        "type": "object",
        "properties": {name: {"description": key.description} | _KINDS[key.kind] for name, key in KEYS.items()},
        "definitions": _DEFINITIONS,
    }


if __name__ == "__main__":
    FILE.write_text(json.dumps(generated(), indent=2) + "\n")
