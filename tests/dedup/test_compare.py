import random
from itertools import product
from pathlib import Path

import pytest
from dedup_pairs import CONFLICTING, SAME, SEPARATE, pairs

from kb.config.model_choice import load_models
from kb.dedup.compare import Relation, compare
from kb.dedup.overlap import may_relate
from kb.model.memory import Memory


def judge(old, new, both=None, **new_fields):
    encode = load_models().encoder.encode_text
    both = both or {}
    cosine = float(encode(old) @ encode(new))
    return compare(Memory(content=old, **both), Memory(content=new, **both | new_fields), cosine)


@pytest.mark.parametrize(
    ("relation", "one", "other"),
    [
        (relation, *pair)
        for relation, rows in (("duplicate", SAME), ("conflict", CONFLICTING), ("distinct", SEPARATE))
        for pair in rows
    ],
)
def test_a_pair_is_judged_alike_in_either_order(relation, one, other):
    assert (judge(one, other).relation, judge(other, one).relation) == (relation, relation)


def benchmark_pairs(name):
    sections = (Path(__file__).parents[2] / "bench/data" / name).read_text("utf-8").split("=== ")[1:]
    return {label: pairs(rows) for label, rows in (section.split("\n", 1) for section in sections)}


@pytest.mark.parametrize("type", ["fact", "invariant"])
def test_no_look_alike_of_the_benchmark_merges_however_close_its_vectors(type):
    sets = [benchmark_pairs(name) for name in ("memory-pairs.txt", "memory-pairs-held-out.txt")]
    unlike = [pair for sections in sets for label, rows in sections.items() if label != "same" for pair in rows]
    assert len(unlike) > 150
    for pair in [*unlike, ("Write colour, not color", "Write color, not colour")]:
        one, other = (Memory(content=text, type=type) for text in pair)
        assert Relation.DUPLICATE not in (compare(one, other, 1).relation, compare(other, one, 1).relation), pair


def test_most_restatements_of_the_benchmark_merge():
    restatements = benchmark_pairs("memory-pairs.txt")["same"]
    assert sum(judge(*pair).relation is Relation.DUPLICATE for pair in restatements) >= 0.7 * len(restatements)


@pytest.mark.parametrize(
    ("softer", "firmer"),
    [("Commits should be signed", "Sign commits"), ("Do not log tokens", "Never log tokens"), SAME[0][::-1]],
)
def test_the_firmer_wording_is_the_one_to_keep(softer, firmer):
    assert judge(softer, firmer).new_is_more_precise
    assert not judge(firmer, softer).new_is_more_precise


@pytest.mark.parametrize(
    "spellings",
    [
        ("90 minutes", "1h30m", "1.5 hours", "5,400 SEC", "ninety mins"),
        ("half an hour", "30m", "30 min"),
        ("2 weeks", "14 days", "14d"),
        ("2 PM", "2pm", "14:00", "2:00 p.m.", "2 o'clock"),
        ("noon", "12 PM"),
        ("2 GB", "2048MB", "2 gigabytes", "2Gi"),
        ("10k", "10,000", "ten thousand"),
        ("-5°C", "-5 °C"),
    ],
)
def test_one_quantity_in_two_spellings_is_no_conflict_and_another_quantity_is(spellings):
    for one, other in product(spellings, [*spellings, "7 ms"]):
        verdict = compare(Memory(content=f"The limit is {one}"), Memory(content=f"The limit is {other}"), 1)
        assert (verdict.relation is Relation.CONFLICT) == (other not in spellings), (one, other)


def test_the_nesting_of_a_list_keeps_texts_apart():
    assert judge("- Lint\n- Build\n- Sign", "- Lint\n- Build\n  - Sign").relation is Relation.DISTINCT


def test_the_cheap_test_before_comparing_passes_duplicates_and_conflicts_only():
    assert [pair for pair in SAME + CONFLICTING if not may_relate(*pair)] == []
    assert not may_relate(
        "The billing service retries failed card payments every night",
        "The search service rebuilds stale product indexes every week",
    )


def test_the_wording_that_adds_a_reason_is_the_more_precise():
    short, long = "Use pnpm for installs", "Use pnpm for installs because it is faster"
    assert judge(short, long).new_is_more_precise
    assert not judge(long, short).new_is_more_precise


def test_a_conflict_says_what_differs_and_crosses_types():
    verdict = judge("CI runs on Jenkins", "CI runs on Buildkite", type="decision")
    assert (verdict.relation, verdict.reason) == (Relation.CONFLICT, '"Jenkins" against "Buildkite"')


@pytest.mark.parametrize(
    "fields",
    [
        {"type": "pattern"},
        {"paths": ["src/**"]},
        {"severity": "error"},
        {"forbid": "print"},
        {"structured_data": {"category": "ops"}},
    ],
)
def test_equal_texts_stay_apart_when_their_headers_differ(fields):
    assert judge("Use the logger", "Use the logger", **fields).relation == Relation.DISTINCT


def test_two_decisions_under_one_title_conflict():
    old, new = (Memory.decision("Cache store", decision=choice) for choice in ("Redis", "Valkey"))
    assert compare(old, new, 1.0).relation == Relation.CONFLICT


def test_an_invariant_merges_only_when_no_word_of_substance_differs():
    rule = {"type": "invariant"}
    assert judge("Never log the tokens", "Do not log tokens.", rule).relation == Relation.DUPLICATE
    assert judge(*SAME[0], rule).relation == Relation.DISTINCT


@pytest.mark.parametrize("type", ["episodic", "code"])
def test_events_and_code_merge_only_when_equal(type):
    assert judge("Ran the tests\r\n", "Ran the tests", {"type": type}).relation == Relation.DUPLICATE
    assert judge("Ran the tests", "Ran tests", {"type": type}).relation == Relation.DISTINCT


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("web/**", "api/**", "distinct"),
        ("**/*.go", "**/*.py", "distinct"),
        ("web/**", "**/*.ts", "conflict"),
        ("web/**", "index.ts", "conflict"),
        ("web/**", "!docs/**", "conflict"),
        ("go.mod", "setup.py", "distinct"),
    ],
)
def test_rules_for_separate_files_do_not_conflict(old, new, relation):
    verdict = judge("Use tabs for indentation", "Use spaces for indentation", {"paths": [old]}, paths=[new])
    assert verdict.relation == relation


def test_a_difference_that_the_encoder_never_reads_keeps_texts_apart():
    opening = "The release follows the usual steps. " * 60
    assert judge(opening + "Tag the commit.", opening + "Sign the archive.").relation == Relation.DISTINCT


def test_code_blocks_are_compared_to_the_letter():
    block = "Guard it:\n```\nif ready:\n    start()\n{}stop()\n```"
    assert judge(block.format("    "), block.format("")).relation != Relation.DUPLICATE


def test_no_rule_merges_with_itself_plus_a_word_of_substance():
    rng = random.Random(5)
    for rule in (text for pair in SAME[:20] for text in pair):
        for word in ("not", "only", "staging", "GET", "3", "unless", "<", "缓存"):
            words = rule.split()
            words.insert(rng.randint(1, 2), word)
            verdict = compare(Memory(content=rule), Memory(content=" ".join(words)), 1.0)
            assert verdict.relation != Relation.DUPLICATE, words


def test_any_jumble_of_words_gets_a_verdict():
    rng = random.Random(5)
    vocabulary = "use not over because to avoid is must be used 8 `x` ``` if A for don't 's"
    vocabulary += " a the of by was and Bob said on has running we all between please am 2h 1:30 $3"
    pieces = [*vocabulary.split(), *",.;-'\"(?不<\n\t"]
    for _ in range(6000):
        words = rng.choices(pieces, k=rng.randint(0, 7))
        other = [rng.choice(pieces) if rng.random() < 0.3 else word for word in words]
        assert compare(Memory(content=" ".join(words)), Memory(content=" ".join(other)), 0.9).reason
