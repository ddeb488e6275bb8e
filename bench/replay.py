"""Whether an agent knows what it needs in time, with kb and with its instruction files alone.

python bench/replay.py CLONE COMMIT SESSIONS.jsonl [SETUP ...]

A session is `{id, steps, needs}`. A step is `{prompt}`, `{read}`, `{edit, text}` or `{run}`. A need is `{quote, by}`:
words of the repository's guidance, and the number of the step by which the agent must have them; `also` lists other
wordings. The agent stands in for Claude Code: it loads the files that Claude Code would, and runs kb's real hooks.
"""

import json
import re
import shutil
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from harness import KB, milliseconds, report, rows, run, scratch

from kb.sources.cutting.guide import read_guide
from kb.text.globs import applies_to

SETUPS = ("plain", "connected", "imported", "replaced")
"""No kb; `kb init`; `kb import` too; and then the agent's own files deleted."""
RUN_OF_WORDS = 8


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"&\w{2,3};", " ", text.lower()))


def runs_of(text: str) -> list[tuple[str, ...]]:
    words = words_of(text)
    return list(zip(*(words[skip:] for skip in range(RUN_OF_WORDS)), strict=False))


def check_out(top: Path, clone: Path, commit: str) -> None:
    run("git", "clone", "-q", "--shared", "--no-checkout", clone, top)
    run("git", "checkout", "-q", "--detach", commit, cwd=top, statuses=(0, 1))  # A clone may lack its largest files.
    for file in top.rglob("AGENTS.md"):
        if not (link := file.with_name("CLAUDE.md")).is_symlink() and not link.exists():
            link.symlink_to(file.name)
    run("git", "switch", "-qc", "work", cwd=top)
    run("git", "add", "-A", cwd=top)
    run("git", "commit", "-qm", "Start", "--allow-empty", cwd=top)


def own_files(top: Path) -> dict[Path, tuple[str, ...]]:
    """What Claude Code loads, each file with the paths at which it does."""
    files = [*top.rglob("CLAUDE.md"), *(top / ".claude/rules").rglob("*.md")]
    return {file: tuple(read_guide(file.relative_to(top).as_posix(), file.read_text()).paths) for file in files}


def with_includes(file: Path, seen: dict[Path, str]) -> None:
    if file.is_file() and (real := file.resolve()) not in seen:
        seen[real] = real.read_text(errors="replace")
        for name in re.findall(r"(?:^|[\s(])@(\S+\.\w+)", seen[real]):
            with_includes(real.parent / name, seen)


class Agent:
    def __init__(self, top: Path, is_connected: bool) -> None:
        self._top, self._is_connected, self._files = top, is_connected, own_files(top)
        self.waits: dict[str, list[float]] = defaultdict(list)

    def hook(self, kind: str, answer: str, **event: Any) -> str:
        if not self._is_connected:
            return ""
        start = time.perf_counter()
        reply = run(KB, "hook", answer, input=json.dumps(event | {"cwd": str(self._top)}))
        self.waits[kind].append((time.perf_counter() - start) * 1000)
        return json.loads(reply)["hookSpecificOutput"].get("additionalContext", "") if reply else ""

    def act(self, id: str, step: dict[str, str]) -> str:
        if "prompt" in step:
            return self.hook("prompt", "prompt", session_id=id, prompt=step["prompt"])
        if "run" in step:
            kind, tool, given = "command", "Bash", {"command": step["run"]}
        elif "read" in step:
            kind, tool, given = "read", "Read", {"file_path": str(self._top / step["read"])}
        else:
            kind, tool = "edit", "Edit"
            given = {"file_path": str(self._top / step["edit"]), "old_string": "", "new_string": step["text"]}
        return self.hook(kind, "tool", session_id=id, hook_event_name="PreToolUse", tool_name=tool, tool_input=given)

    def play(self, session: dict[str, Any]) -> dict[str, int]:
        told = [self.hook("brief", "session-start", session_id=session["id"], source="startup")]
        loaded: dict[Path, str] = {}
        met = 0
        for number, step in enumerate(session["steps"]):
            told.append(self.act(session["id"], step))
            touched = step.get("read") or step.get("edit")
            for file, paths in self._files.items():
                if not paths or (touched and applies_to(paths, touched)):
                    with_includes(file, loaded)
            known = "".join(words_of("\n".join([*loaded.values(), *told])))
            for need in (need for need in session["needs"] if need["by"] == number):
                met += any("".join(words_of(quote)) in known for quote in (need["quote"], *need.get("also", ())))
        own, added = "\n".join(loaded.values()), "\n".join(told)
        had, said = set(runs_of(own)), runs_of(added)
        sizes = {"own": len(own.encode()) // 4, "added": len(added.strip().encode()) // 4, "said": len(said)}
        return sizes | {"met": met, "needs": len(session["needs"]), "again": sum(map(had.__contains__, said))}


def first_brief(top: Path) -> None:
    shutil.rmtree(top / ".git/kb-cache")
    agent = Agent(top, is_connected=True)
    brief = agent.hook("brief", "session-start", session_id="cold", source="startup")
    report("  first brief, with nothing cached", f"{agent.waits['brief'][0]:.0f} ms, {len(brief) // 4} tokens")


def measure(top: Path, sessions: list[dict[str, Any]], setup: str) -> None:
    if setup != "plain":
        run(KB, "init", cwd=top)
        if setup != "connected":
            run(KB, "import", cwd=top)
        for file in [*own_files(top), *top.rglob("AGENTS.md")] if setup == "replaced" else ():
            file.unlink()
        run(KB, "daemon", "stop", cwd=top)
        first_brief(top)
        run(KB, "index", cwd=top)
    agent = Agent(top, setup != "plain")
    played = [agent.play(session) for session in sessions]
    total = {name: sum(figures[name] for figures in played) for name in played[0]}
    report("  needs met in time", f"{total['met'] / total['needs']:.1%} of {total['needs']}")
    report("  tokens a session: own files, and kb", f"{total['own'] // len(played)}, {total['added'] // len(played)}")
    report("  of kb's text, repeated", f"{total['again'] / max(total['said'], 1):.1%}")
    bare = statistics.median(milliseconds(lambda _: run(sys.executable, "-c", ""), range(30)))
    for kind, waits in agent.waits.items():
        wait = statistics.median(waits)
        report(f"  hook: {kind}", f"{wait:.0f} ms, {wait / bare:.1f} bare starts")


def main() -> None:
    clone, commit, sessions, *setups = sys.argv[1:]
    with scratch() as home:
        for setup in setups or SETUPS:
            print(setup)
            check_out(top := home / setup, Path(clone).resolve(), commit)
            try:
                measure(top, rows(Path(sessions)), setup)
            finally:
                run(KB, "daemon", "stop", cwd=top)


if __name__ == "__main__":
    main()
