"""`kb review`."""

import os
import sys
from argparse import Namespace
from collections import Counter

from kb.cli import options
from kb.cli.editor import edited
from kb.cli.output import Json, show, style, warn
from kb.cli.proposals import show_proposal
from kb.cli.save import show_saved
from kb.daemon.client import Client
from kb.errors import KbError, NotFoundError
from kb.store.format.reader import tidy

_ENDINGS = ("", "\x03", "\x04")
"""The end of input, Ctrl-C and Ctrl-D."""


define_review = options.add_no_commit


def run_review(args: Namespace) -> None:
    """Go through the proposals, oldest first. One key decides each, and takes effect at once.

    a approves. e edits the text and t changes the type, and then approves. r approves it as the replacement of the
    memory that it conflicts with. d denies, s skips, and q quits.

    Examples:
      kb review
    """
    client = options.connect(args)
    ids = [proposal["id"] for proposal in client.read("pending", compare=False)]
    tally: Counter[str] = Counter()
    for number, id in enumerate(ids, 1):
        try:
            [proposal] = client.read("pending", id=id)  # Only now, so that it is set beside those just approved.
        except NotFoundError:
            tally["decided elsewhere"] += 1
            continue
        show_proposal(proposal, style(f"[{number}/{len(ids)}] ", "bold"))
        outcome = _decide(client, proposal, args.commit)
        show()
        if outcome == "quit":
            break
        tally[outcome] += 1
    waiting = len(ids) - tally.total() + tally.pop("skipped", 0)
    counts = [f"{number} {outcome}" for outcome, number in tally.items()]
    show(", ".join([*counts, f"{waiting} waiting"]) if ids else "No proposals")


def _decide(client: Client, proposal: Json, commit: bool | None) -> str:
    choices = ["approve", *["edit", "type"] * (proposal["action"] != "retire")]
    choices += [*["replace"] * (len(_rivals(proposal)) == 1), "deny", "skip", "quit"]
    while True:
        choice = _choose(choices)
        try:
            if choice in ("skip", "quit"):
                return "skipped" if choice == "skip" else choice
            if choice == "deny":
                client.write("deny", id=proposal["id"])
                return "denied"
            if result := _approve(client, proposal, choice, commit):
                show_saved(result, as_json=False)
                return "approved"
        except KbError as error:
            warn(str(error))


def _approve(client: Client, proposal: Json, choice: str, commit: bool | None) -> Json | None:
    """None if the user backs out."""

    def approve(**changes: object) -> Json:
        return dict(client.write("approve", id=proposal["id"], commit=commit, **changes))

    if choice == "edit":
        with edited(proposal["content"] + "\n") as text:
            if tidy(text) in ("", proposal["content"]):
                show(style("The text is as it was, and still waits", "dim"))
                return None
            return approve(content=tidy(text))
    if choice == "type":
        show(style(", ".join(spec["name"] for spec in client.read("types")), "dim"))
        print("Approve as (Enter goes back): ", end="", flush=True)
        return approve(type=name) if (name := _read_line()) else None
    return approve(supersedes=_rivals(proposal) if choice == "replace" else None)


def _rivals(proposal: Json) -> list[str]:
    """The memories that it contradicts and could supersede, which one of another scope cannot."""
    others = (match["memory"] for match in proposal["matches"] if match["relation"] == "conflict")
    return [memory["id"] for memory in others if memory["namespace_id"] == proposal["namespace_id"]]


def _choose(choices: list[str]) -> str:
    by_key = {choice[0]: choice for choice in choices} | dict.fromkeys(_ENDINGS, "quit")
    print("  ".join(f"[{style(choice[0], 'cyan')}]{choice[1:]}" for choice in choices), end=" > ", flush=True)
    while (key := _read_key()) not in by_key:
        if not sys.stdin.isatty() and not key.isspace():
            print()
            raise KbError(f"{key!r} is none of the keys; in a script, use `kb approve` and `kb deny`")
    print(by_key[key])
    return by_key[key]


def _read_line() -> str:
    """Unbuffered, like the keys, so that it takes none of those that follow."""
    line = b""
    while (byte := os.read(sys.stdin.fileno(), 1)) not in (b"", b"\n"):
        line += byte
    return line.decode(errors="replace").strip()


def _read_key() -> str:
    descriptor = sys.stdin.fileno()
    if not sys.stdin.isatty():
        return os.read(descriptor, 1).decode(errors="replace")
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.getwch()
    import select
    import termios
    import tty

    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor, termios.TCSANOW)
        key = os.read(descriptor, 1)
        # An arrow or a function key sends a sequence, whose letters are no decisions.
        while key == b"\x1b" and select.select([descriptor], [], [], 0.02)[0] and os.read(descriptor, 64):
            pass
        return key.decode(errors="replace")
    except KeyboardInterrupt:
        return ""
    finally:
        termios.tcsetattr(descriptor, termios.TCSANOW, before)
