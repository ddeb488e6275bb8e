import random

import pytest

from kb.text.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Is it slow?", "Yes!", "Add an index."],
        ["Use a queue, e.g. RQ.", "Ask Dr. Who."],
        ["Run `git add . && make` first.", "Then push."],
        ["To release: 1. tag it 2. push it.", "Done"],
        ["先に試す。", "後で出す。"],
    ],
)
def test_a_sentence_ends_at_its_stop(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_block_ends_a_sentence_and_a_wrapped_line_does_not():
    assert sentences("One\nline\r\n\r\nTwo\n- three") == ["One\nline", "Two", "- three"]


def test_no_word_is_lost():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(["a", "e.g", ".", "?", " ", "\n", "`", '"', "- ", ": 1.", "。"], k=30))
        assert "".join("".join(sentences(text)).split()) == "".join(text.split())
