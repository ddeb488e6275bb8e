"""How many made-up secrets are refused, and how many harmless texts about credentials pass.

    python bench/credentials.py [--mistakes PART]

The parts are data/credentials-*.txt, which are model-labelled.
"""

import argparse
import random
import re
import string
import uuid
from dataclasses import dataclass
from pathlib import Path

from kb.text.secrets import find_secrets

PARTS = ("development", "held-out")
ALPHABETS = {
    "any": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "base32": string.ascii_uppercase + "234567",
    "digit": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
}


@dataclass(frozen=True)
class Sample:
    text: str
    secret: str | None


def samples(part: str, seed: int = 0) -> list[Sample]:
    """Generated runs are drawn here, so that the files hold nothing that a scanner takes for a live token."""
    generator = random.Random(seed)

    def drawn(run: re.Match[str]) -> str:
        if run[1] == "uuid":
            return str(uuid.UUID(int=generator.getrandbits(128), version=4))
        return "".join(generator.choices(ALPHABETS[run[1]], k=int(run[2]))) if run[1] else ""

    def sample(line: str) -> Sample:
        text = re.sub(r"‹(\w*) ?(\d*)›", drawn, line).replace("⏎", "\n")
        marked = re.search(r"⟦(.*)⟧", text, re.DOTALL)
        return Sample(re.sub("[⟦⟧]", "", text), marked[1] if marked else None)

    lines = Path(__file__).with_name("data").joinpath(f"credentials-{part}.txt").read_text("utf-8").splitlines()
    return [sample(line) for line in lines if not line.startswith("=== ")]


def is_judged_rightly(sample: Sample) -> bool:
    return bool(find_secrets(sample.text)) == bool(sample.secret)


def share(group: list[Sample]) -> str:
    right = sum(map(is_judged_rightly, group))
    return f"{right} of {len(group)} ({right / len(group):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mistakes", choices=PARTS, help="list this part's mistakes instead")
    if part := parser.parse_args().mistakes:
        for sample in samples(part):
            if not is_judged_rightly(sample):
                print("missed" if sample.secret else "false alarm", repr(sample.text))
        return
    print("| Part | Secrets refused | Harmless texts passed |\n|---|---|---|")
    for part in PARTS:
        secrets = [sample for sample in samples(part) if sample.secret]
        harmless = [sample for sample in samples(part) if not sample.secret]
        print(f"| {part} | {share(secrets)} | {share(harmless)} |")


if __name__ == "__main__":
    main()
