"""Which passages of conversations a language model has read: digests only, in local state."""

from collections.abc import Collection
from pathlib import Path


class PassagesRead:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "passages-read"

    def load(self) -> set[str]:
        try:
            return set(self.file.read_text(encoding="ascii", errors="replace").split())
        except FileNotFoundError:
            return set()

    def add(self, digests: Collection[str]) -> None:
        """One appending write, so that several processes need no lock."""
        if digests:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with self.file.open("ab", buffering=0) as file:
                file.write("".join(f"{digest}\n" for digest in digests).encode())
