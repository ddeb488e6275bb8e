import json

import header_schema
import pytest
from jsonschema import Draft7Validator

from kb import ChangeReason, Memory, MemoryType
from kb.model.header_keys import KEYS
from kb.store.format.reader import parse
from kb.store.format.writer import render
from kb.store.format.yaml_header import read_header, split_file

SCHEMA = json.loads(header_schema.FILE.read_text())
VALUES = [
    "error",
    "decay",
    "true",
    "12",
    "-3",
    "2027-01-02",
    "2027-01-02T09:00:00Z",
    "2027-13-40",
    "[a, b]",
    "{a: b}",
    "",
]


def is_valid(text):
    return Draft7Validator(SCHEMA).is_valid(read_header(split_file(text)[0])[0])


def test_it_is_up_to_date():
    assert header_schema.generated() == SCHEMA, "renew it with `python tests/header_schema.py`"


def test_it_describes_every_key_that_kb_reads():
    Draft7Validator.check_schema(SCHEMA)
    keys = SCHEMA["properties"]
    assert list(keys) == list(KEYS)
    assert all(key["description"] for key in keys.values())
    assert keys["type"]["anyOf"][0]["enum"] == list(MemoryType)
    assert keys["change_reason"]["enum"] == [*ChangeReason, None]


@pytest.mark.parametrize("key", KEYS)
def test_what_it_accepts_kb_reads_without_a_problem(key):
    files = [f"---\n{key}: {value}\n---\nText\n" for value in VALUES]
    accepted = [file for file in files if is_valid(file)]
    assert 1 < len(accepted) < len(files)
    assert [file for file in accepted if parse(file.encode(), "a.md").problems] == []


def test_it_accepts_what_kb_writes():
    fields = {"tags": ["cache"], "pinned": True, "severity": "error", "paths": ["src/**"], "usage_count": 3}
    memory = Memory.decision("Cache store", decision="Valkey", change_reason="decay", extra={"owner": "ops"}, **fields)
    assert is_valid(render(memory).decode())
