import subprocess
import sys
from typing import get_args, get_origin, get_type_hints

import pytest
from msgspec import structs

from kb import Memory
from kb.dedup.compare import Relation, compare
from kb.dedup.merged_fields import merged_fields
from kb.model.header_keys import KEYS, LISTS, Key, in_role, of_kind
from kb.model.header_values import READERS
from kb.model.memory import Fields, Names, SaveFields
from kb.store.format.reader import parse
from kb.store.format.writer import render

NOT_IN_A_HEADER = {"path", "content", "recency", "namespace_id", "muted", "caution", "extra", "version", "line"}
NAMED_ARGUMENTS = {"type", "tags", "summary"}


def test_memory_declares_each_key_with_the_type_of_its_kind():
    declared = {field.name: field.type for field in structs.fields(Memory) if field.name not in NOT_IN_A_HEADER}
    assert declared.keys() == KEYS.keys() - {"verbatim"}
    assert {name for name, hint in declared.items() if hint == list[str]} == set(LISTS)
    assert {name for name, hint in declared.items() if hint is bool} == set(of_kind("flag")) - {"verbatim"}
    mappings = {name for name, hint in declared.items() if dict in map(get_origin, (hint, *get_args(hint)))}
    assert mappings == set(of_kind("mapping"))


def test_python_takes_the_keys_that_the_command_line_does():
    shared, saved = get_type_hints(Fields), get_type_hints(SaveFields)
    assert shared.keys() | NAMED_ARGUMENTS == {name for name, key in KEYS.items() if key.option and not key.save_only}
    assert saved.keys() - shared.keys() == {name for name, key in KEYS.items() if key.save_only}
    assert {name for name, hint in saved.items() if hint == Names | None} == saved.keys() & set(LISTS)


def test_each_row_uses_known_words():
    assert {trait for key in KEYS.values() for trait in vars(key)} - vars(Key).keys() == {"name", "kind", "description"}
    assert {key.kind for key in KEYS.values()} == READERS.keys()
    assert in_role("meaning", "note", "origin", "bookkeeping") == tuple(KEYS)
    assert {key.merge for key in KEYS.values()} <= {"fill", "unite", "keep", "own"}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_is_written_read_and_merged(name):
    kept, other = (Memory(content="Tag releases", **{name: [item]}) for item in ("one", "two"))
    assert parse(render(kept), "a.md").fields[name] == ["one"]
    assert merged_fields(kept, other, take_wording=False) == {name: ["one", "two"]}
    assert (compare(kept, other, 1).relation is Relation.DISTINCT) == bool(KEYS[name].apart)


def test_the_commands_that_take_the_table_as_options_stay_light():
    program = "import sys, kb.cli.dispatch, kb.cli.save, kb.cli.proposals, kb.cli.find; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "kb.model.header_keys" in imported
    assert not {"msgspec", "typing", "dataclasses"} & set(imported)
