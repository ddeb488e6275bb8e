"""`applies_when` in search and context."""

import json
import random

import pytest

from indexer.documents import Wording, digests, has_phrases, is_phrase, passage_of
from kb.recall import gate

RULE = "Amounts are whole numbers of the smallest coin."
PHRASES = ["working out a discount or a surcharge", "splitting a bill between several people"]
TASK = "let friends split the bill after dinner"


def write(project, id, text, phrases=(), type="fact"):
    project.write(f"{id}.md", f"---\nid: {id}\ntype: {type}\napplies_when: {json.dumps(list(phrases))}\n---\n{text}\n")


def given(base, task):
    return [memory.id for memory in base.context(task, record=False).memories]


@pytest.fixture
def others(project):
    write(project, "seats", "Dinner tables seat six friends at most.")
    write(project, "logs", "Logs are rotated weekly.", ["reading old log files"])


def test_a_phrase_brings_its_memory_until_it_is_removed(project, others, base):
    write(project, "coins", RULE, PHRASES)
    assert "coins" in given(base, TASK)
    assert [base.search(TASK, fast=fast)[0].memory.id for fast in (False, True)] == ["coins"] * 2
    assert given(base, "how tall is a giraffe?") == []
    write(project, "coins", RULE)
    assert "coins" not in given(base, TASK)


def test_the_parts_of_a_score_include_the_phrase(project, others, base):
    write(project, "coins", RULE, PHRASES)
    hit = base.search(PHRASES[1], explain=True)[0]
    parts = hit.explanation["parts"]
    assert parts["phrase"] > 0 and "estimate" not in parts
    assert sum(parts.values()) == pytest.approx(hit.score, abs=0.002)


@pytest.mark.parametrize("paragraphs", [0, 22, 23, 200])
def test_a_phrase_is_never_shown(project, others, base, paragraphs):
    write(project, "coins", RULE + "\n\nRounding happens once, at the very end." * paragraphs, PHRASES)
    hit, context = base.search(PHRASES[1])[0], base.context(PHRASES[1], budget=2000)
    assert hit.memory.id == "coins" and hit.passage and hit.passage in hit.memory.content
    assert "[coins]" in context.text and "splitting" not in context.text


def test_one_memory_s_phrase_may_be_another_s_text(project, base):
    write(project, "same", PHRASES[1], [PHRASES[1]])
    write(project, "coins", RULE, PHRASES)
    write(project, "blank", "", PHRASES)
    assert {hit.memory.id: hit.passage for hit in base.search(TASK)} == {"same": PHRASES[1], "coins": RULE}


def test_many_phrases_do_not_crowd_out_a_memory_without_any(project, base):
    write(project, "plain", "A release is cut from the main branch by pushing a tag.")
    for number, thing in enumerate(["fonts", "icons", "colours", "sounds", "maps", "badges"] * 5):
        phrases = [f"preparing release {number}", f"shipping {thing} in version {number}", f"publishing build {number}"]
        write(project, f"m{number}", f"Shelf {number} holds the {thing}.", phrases)
    base.index()
    assert "plain" in given(base, "cut a release")
    assert "plain" in [hit.memory.id for hit in base.search("cut a release", limit=3)]


def test_the_threshold_counts_only_the_texts_that_are_searched(project, others, base):
    write(project, "coins", RULE, PHRASES, "invariant")
    base.index()
    index, select = base.workspace.engine().index, base.workspace.select
    facts, rules = (index.passages_among(select(type=type)) for type in ("fact", "invariant"))
    assert 0 < rules < facts and facts + rules == index.passages_among(select()) == index.passages - 3


def test_a_layout_tells_phrases_from_text():
    class Page:
        def __init__(self, wording):
            self.layout, self.wording = wording.layout(), lambda: wording

    chance = random.Random(3)
    for _ in range(100):
        phrases = tuple(f"phrase {number}" for number in range(chance.randrange(4)))
        page = Page(Wording("word " * chance.choice([1, 199, 201, 700]), "", chance.choice(["", "name"]), phrases))
        assert has_phrases(page) == bool(phrases)
        assert tuple(passage_of(page, digest) for digest in digests(page) if is_phrase(page, digest)) == phrases


def test_what_phrases_add_to_others_never_turns_a_plain_memory_away():
    chance = random.Random(4)
    for _ in range(200):
        rows = [(chance.uniform(0.3, 0.9), chance.random() < 0.5, chance.choice([0, 0.1, 0.4])) for _ in range(20)]
        before = [gate.Evidence(score, 0.5, 0, is_rule) for score, is_rule, _ in rows]
        after = [gate.Evidence(score + lift, 0.5, 0, is_rule, bool(lift), lift) for score, is_rule, lift in rows]
        for (*_, lift), was, now in zip(rows, gate.objections(before, 100), gate.objections(after, 100), strict=True):
            assert lift or was or not now
