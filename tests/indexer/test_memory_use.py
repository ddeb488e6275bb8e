"""What a long-running process keeps after comparing and checking texts."""

import random
import string
import weakref

from kb.dedup.overlap import OverlapIndex
from kb.text.memo import Memo


def test_a_memo_stays_within_its_size_and_keeps_answering():
    memo, chance = Memo(str.upper, len, megabytes=0.01), random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(string.ascii_lowercase, k=chance.choice([5, 500, 20_000])))
        assert memo[text] == text.upper()
        assert sum(map(len, memo)) <= 10_000


def test_the_overlap_index_lets_go_of_what_is_removed():
    class Key:
        pass

    index, kept, gone = OverlapIndex(), Key(), Key()
    index.add(kept, "Deploys run on Fridays")
    index.add(gone, "Deploys run on Fridays")
    index.remove(gone)
    reference = weakref.ref(gone)
    del gone
    assert reference() is None
    assert index.copies("Deploys run on Fridays", bool, 5) == [kept]
    assert index.nearest("Deploys run on Fridays", bool, 5) == [(kept, 1.0)]
