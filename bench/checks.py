"""How long `kb lint`, `guard`, `diff` and `stale` take, as whole commands, with and without a daemon.

    python bench/checks.py FOLDER [--memories 10000]

FOLDER holds Markdown files, which become the memories. If there are too few, their paragraphs make up the number.
The code for guard is Python's own standard library.
"""

import argparse
import builtins
import json
import statistics
import subprocess
import sysconfig
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from harness import KB, milliseconds, report, run, scratch

RULES, DIFF_LINES, LINES_A_FILE, CHANGED = 100, 5000, 50, 10
SHAPES = (r"\b{}\(", r"(?i)^\s*raise {}\b", r"\w+\s*=\s*{}\([^)]*\)$", r"(import|from) .*\b{}\b")


def texts(folder: Path) -> Iterator[str]:
    whole = [file.read_text("utf-8-sig", errors="replace") for file in sorted(folder.rglob("*.md"))]
    yield from whole
    yield from dict.fromkeys(part + "\n" for text in whole for part in text.split("\n\n") if len(part) > 80)


def build(project: Path, source: Path, size: int) -> list[Path]:
    files = []
    for number, text in enumerate(islice(texts(source), size - RULES)):
        files.append(project / f"memories/{number % 50}/{number}.md")
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        files[-1].write_text(text, "utf-8")
    for number, name in enumerate([name for name in dir(builtins) if name.isalpha()][-RULES:]):
        paths = ("src/**", "*.py", f"src/{number % 10}/**")[number % 3]
        header = f"type: invariant\npaths: ['{paths}']\nforbid: '{SHAPES[number % 4].format(name)}'"
        (project / f"memories/rule-{number}.md").write_text(f"---\n{header}\n---\nDo without `{name}`.\n")
    (project / "memories/kb.toml").write_text("format = 1\n")
    for command in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "Start")):
        run("git", *command, cwd=project)
    return files


def stage_code(project: Path) -> None:
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    lines = list(islice((line for file in modules for line in file.read_text("utf-8").split("\n")), DIFF_LINES))
    for number, start in enumerate(range(0, DIFF_LINES, LINES_A_FILE)):
        file = project / f"src/{number % 10}/{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(lines[start : start + LINES_A_FILE]) + "\n", "utf-8")
    run("git", "add", "src", cwd=project)


def measure(name: str, project: Path, arguments: list[str], runs: int, edited: list[Path]) -> None:
    results = []

    def command(_: int) -> None:
        for file in edited:
            file.write_bytes(file.read_bytes() + b"\n")
        done = subprocess.run([KB, *arguments, "--json"], cwd=project, capture_output=True)
        results.append(json.loads(done.stdout))

    first, *later = milliseconds(command, range(runs))
    rest = f", then {statistics.median(later):,.0f} ms" if later else ""
    rows = results[-1]["changes"] if isinstance(results[-1], dict) else results[-1]
    report(name, f"first {first:,.0f} ms{rest} ({len(rows):,} results)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--unrefined", action="store_true", help="do not wait for the daemon to finish indexing")
    args = parser.parse_args()
    source = args.folder.resolve()
    with scratch() as home:
        project = home / "project"
        files = build(project, source, args.memories)
        stage_code(project)
        changed = files[:: len(files) // CHANGED][:CHANGED]
        for file in changed:
            file.write_bytes(file.read_bytes() + b"\nThis was checked again today.\n")
        report("memories", f"{len(files) + RULES:,}, {sum(file.stat().st_size for file in files) / 1e6:.1f} MB")
        try:
            for setting in ("no daemon", "daemon"):
                if setting == "daemon":
                    run(KB, "daemon", "start", cwd=project)
                    status = run(KB, "status" if args.unrefined else "index", "--json", cwd=project)
                    assert json.loads(status)["daemon"], "no daemon is running"
                else:
                    measure("lint of all, no daemon, no cache", project, ["lint"], 1, [])
                measure(
                    f"lint of {CHANGED} changed files, {setting}", project, ["lint", *map(str, changed)], 5, changed
                )
                measure(f"lint of all, {setting}", project, ["lint"], 1, [])
                measure(f"guard, {RULES} rules, {DIFF_LINES:,} lines, {setting}", project, ["guard", "--staged"], 5, [])
                measure(f"diff of {CHANGED} changes, {setting}", project, ["diff"], 2, [])
                measure(f"stale, {setting}", project, ["stale"], 1, [])
        finally:
            run(KB, "daemon", "stop", cwd=project)


if __name__ == "__main__":
    main()
