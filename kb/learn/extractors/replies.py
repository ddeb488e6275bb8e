"""What a language model may answer, and how a useless answer is reported."""

from kb.errors import KbError
from kb.text.secrets import has_secret

MAX_REPLY_BYTES = 1_000_000


class ExtractorError(KbError):
    """The language model gave no usable answer. Nothing was saved, so the same file can be tried again."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the extractor {cause}. Nothing was saved; try again, or pass --rules to do without it")


def excerpt(text: str) -> str:
    """The start of a reply, safe to show."""
    start = " ".join(text[:2000].split())
    return "text that appears to hold a secret" if has_secret(start) else ascii(start[:160])
