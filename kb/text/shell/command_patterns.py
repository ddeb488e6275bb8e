"""A memory's `commands` and `forbid_command`, against the commands of a line."""

import re
from fnmatch import fnmatchcase

from kb.text.patterns import compile_pattern
from kb.text.shell.command_line import run_by, simple_commands, spelled
from kb.text.shell.programs import LOOKERS, RUNNERS

_NAMES_AN_OPERATOR = re.compile(r"\\\||\[\|&?\]|&&|;")
_JOINTS = {"": "\n", "\n": "\n", "(": "\n", ";": "; "}


class CommandLine:
    r"""A pattern keeps to one command, unless it names what joins two, as `curl .*\| sh` does."""

    def __init__(self, line: str) -> None:
        self.commands = commands = simple_commands(line.encode(errors="replace").decode())
        self.only_looks = bool(commands) and all(c.words[0] in LOOKERS for c in commands if c.words)
        self._spellings = {text for command in commands for text in command.spellings if text}
        inner = {spelled(words) for command in commands for words in run_by(command.words)}
        scripts = {spelled(c.words[1:]) for c in commands if c.words[:1] in RUNNERS}  # With their folders.
        self._with_inner = self._spellings | inner | scripts
        self._wholes = {
            "".join(_JOINTS.get(c.joint, f" {c.joint} ") + c.spellings[end] for c in commands).strip()
            for end in (0, -1)
        }

    def fits(self, pattern: str) -> bool:
        """Further arguments may follow: `git tag` fits `git tag v1`. `pytest` fits `uv run pytest`."""
        glob = " ".join(pattern.split()).removeprefix("./").removesuffix(":*").removesuffix(" *")
        texts = (text.removeprefix("./") for text in (self._wholes if re.search(r"\||&&", glob) else self._with_inner))
        return any(fnmatchcase(text, glob) or fnmatchcase(text, f"{glob} *") for text in texts)

    def breaks(self, pattern: str) -> bool:
        """`^pytest` leaves `uv run pytest` alone, which may be the very thing that the rule asks for."""
        regex = compile_pattern(f"(?m){pattern}")
        texts = self._spellings | self._wholes if _NAMES_AN_OPERATOR.search(pattern) else self._spellings
        return any(map(regex.search, texts))
