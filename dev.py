#!/usr/bin/env python3
"""Run kb, its tests or its checks from this checkout, setting up .venv first if need be.

python3 dev.py kb search "why argparse?"
python3 dev.py test [PYTEST ARGUMENTS]
python3 dev.py ruff check .      (or mypy, lint-imports, python, ...)
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def set_up(with_tools: bool) -> None:
    """Install again only when the dependencies have changed or the checkout has moved."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / "installed"
    installed = stamp.read_text() if stamp.exists() else ""
    if installed in (f"{digest} True", f"{digest} {with_tools}"):
        return
    print(f"Setting up {VENV}, once ...", file=sys.stderr)
    if not installed.startswith(digest):
        venv.create(VENV, with_pip=True, clear=True)
    target = f"{ROOT}[dev]" if with_tools else str(ROOT)
    install = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", target]
    if subprocess.call(install, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(f"{digest} {with_tools}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets first)
        sys.exit("kb needs Python 3.11 or later.")
    if not arguments or arguments[0] in ("-h", "--help"):
        sys.exit(__doc__)
    program, *rest = arguments
    set_up(with_tools=program != "kb")
    environment = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"}
    if program == "test":
        command = [str(PROGRAMS / "python"), "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *rest]
        return subprocess.call(command, env=environment, cwd=ROOT)
    return subprocess.call([str(PROGRAMS / program), *rest], env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
