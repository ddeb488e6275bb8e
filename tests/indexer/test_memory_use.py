"""What a long-running process keeps after comparing and checking texts."""

import random
import string
import weakref

from kb.dedup.overlap import OverlapIndex
from kb.text.memo import memo


def test_a_memo_stays_within_its_size_and_keeps_answering():
    computed, chance = [], random.Random(1)
    upper = memo(lambda text: computed.append(text) or text.upper(), len, megabytes=0.01)
    texts = ["".join(chance.choices(string.ascii_lowercase, k=chance.choice([5, 500, 20_000]))) for _ in range(500)]
    for text in texts:
        assert upper(text) == text.upper()
    computed.clear()
    for text in reversed(texts):
        assert upper(text) == text.upper()
    assert 0 < sum(map(len, set(texts) - set(computed))) <= 10_000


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
