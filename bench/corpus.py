"""A store of any size, made from real Markdown files. Past their number, copies get other words and numbers.

Usage: python bench/corpus.py COUNT TARGET SOURCE_FOLDER...
"""

import random
import re
import sys
from pathlib import Path

_WORD = re.compile(r"[A-Za-z]{4,}")
_CHANGED_SHARE = 0.15


def build(count: int, target: Path, sources: list[Path]) -> Path:
    files = [file for source in sources for file in sorted(source.rglob("*.md"))]
    chance = random.Random(1)
    chance.shuffle(files)
    texts = [file.read_text("utf-8", "replace") for file in files[:count]]
    vocabulary = [word for text in texts[:2000] for word in _WORD.findall(text)]

    def vary(word: re.Match[str]) -> str:
        return chance.choice(vocabulary) if chance.random() < _CHANGED_SHARE else word[0]

    for number in range(count):
        text = texts[number % len(texts)]
        if number >= len(texts):
            header, rule, body = text.partition("\n---\n") if text.startswith("---") else ("", "", text)
            text = header + rule + _WORD.sub(vary, body)
        file = target / f"{number // 500:03}" / f"{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    return target


if __name__ == "__main__":
    build(int(sys.argv[1]), Path(sys.argv[2]), [Path(source) for source in sys.argv[3:]])
