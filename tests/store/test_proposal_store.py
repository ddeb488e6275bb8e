import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from kb.errors import InvalidInputError, KbError, NotFoundError
from kb.model.memory import Memory
from kb.model.proposal import Proposal
from kb.store.state.proposal_queue import ProposalStore, State

WRITER = """
import os, sys
from pathlib import Path
from kb.model.memory import Memory
from kb.model.proposal import Proposal
from kb.store.state.proposal_queue import ProposalStore

store = ProposalStore(Path(sys.argv[1]))
def entry(text):
    return Proposal(memory=Memory(content=text)), text
"""


def entry(text, **fields):
    return Proposal(memory=Memory(content=text, **fields), quotation=f"they said: {text}"), text


def test_reading_an_empty_queue_creates_nothing(tmp_path):
    store = ProposalStore(tmp_path / "state")
    assert (store.pending(), store.count()) == ([], 0)
    assert not store.file.parent.exists()


def test_a_proposal_comes_back_whole(tmp_path):
    proposal, gist = entry("缓存\x00\nline", tags=["a"], structured_data={"steps": ["x"]})
    ProposalStore(tmp_path).add([(proposal, gist)])
    assert ProposalStore(tmp_path).pending() == [proposal]


def test_a_denial_is_remembered_and_its_quotation_erased(tmp_path):
    store = ProposalStore(tmp_path)
    [proposal] = store.add([entry("Use tabs"), entry("Use tabs")])
    store.decide(proposal, State.DENIED)
    assert store.add([entry("Use tabs")]) == []
    assert b"they said" not in store.file.read_bytes()
    with pytest.raises(NotFoundError, match="already denied"):
        store.get(proposal.id)
    with pytest.raises(NotFoundError):
        store.decide(proposal, State.APPROVED)


def test_gists_of_another_edition_are_worked_out_afresh_and_only_once(tmp_path):
    store = ProposalStore(tmp_path)
    denied, _ = store.add([entry("Use tabs"), entry("~ later")])
    store.decide(denied, State.DENIED)
    for edition in ("e2", "e1"):
        store.renew_gists(edition, lambda proposal, edition=edition: f"{edition} {proposal.content.lower()}")
        store.renew_gists(edition, lambda proposal: "wrong")
        assert [store.states(f"{edition} {text}") for text in ("use tabs", "~ later")] == [{"denied"}, {"pending"}]


def test_only_an_id_or_a_unique_prefix_names_a_proposal(tmp_path):
    store = ProposalStore(tmp_path)
    store.add([entry("one", id="abc1"), entry("two", id="abd2")])
    assert store.get("ABD").content == "two"
    with pytest.raises(InvalidInputError, match="abc1, abd2"):
        store.get("ab")
    for wrong in ("", "%", "abc2", "\udcff"):
        with pytest.raises(NotFoundError):
            store.get(wrong)


def test_processes_that_propose_at_once_lose_and_double_nothing(tmp_path):
    script = WRITER + "for n in range(15): store.add([entry(f'shared {n}'), entry(f'{os.getpid()} {n}')])"
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path / "state"]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert ProposalStore(tmp_path / "state").count() == 15 * 4


def test_a_crash_in_the_middle_of_a_write_leaves_the_queue_as_it_was(tmp_path):
    ProposalStore(tmp_path).add([entry("kept")])
    script = WRITER + "store.add(entry(f'{n}' * 2000) if n < 900 else os._exit(9) for n in range(999))"
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode == 9
    assert [proposal.content for proposal in ProposalStore(tmp_path).pending()] == ["kept"]


def test_a_later_format_and_a_damaged_file_are_explained_and_left_alone(tmp_path):
    store = ProposalStore(tmp_path)
    with closing(sqlite3.connect(store.file)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(KbError, match="upgrade kb"):
        store.add([entry("new")])
    store.file.write_bytes(b"junk" * 500)
    with pytest.raises(KbError, match="damaged"):
        store.add([entry("new")])
    assert store.file.read_bytes() == b"junk" * 500
