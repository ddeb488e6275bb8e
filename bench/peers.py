"""memsearch and basic-memory on a copy of the same folder: a full index, and a search as a whole process.

Each runs in a scratch home with its telemetry and update checks off, and with its own default model, which it fetches
itself. To use another, name a folder in KB_BENCH_PEER_HOME: its files are copied into that home first.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

from harness import milliseconds, report, spread

_QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "OTEL_SDK_DISABLED": "true",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_FORCE_LOCAL": "true",
}


def _memsearch(home: Path, store: Path) -> tuple[list[str], list[str]]:
    settings = home / ".memsearch" / "config.toml"
    if not settings.exists():
        settings.parent.mkdir()
        settings.write_text('[embedding]\nprovider = "onnx"\n')
    return ["index", str(store)], ["search", "-k", "10", "--"]


def _basic_memory(home: Path, store: Path) -> tuple[list[str], list[str]]:
    settings = home / ".basic-memory" / "config.json"
    settings.parent.mkdir(exist_ok=True)
    own = json.loads(settings.read_text()) if settings.exists() else {}
    settings.write_text(json.dumps(own | {"default_project": "bench", "projects": {"bench": {"path": str(store)}}}))
    return ["reindex"], ["tool", "search-notes", "--hybrid", "--"]


def measure(folder: Path, scratch: Path, queries: list[str]) -> None:
    for name, set_up in {"memsearch": _memsearch, "basic-memory": _basic_memory}.items():
        if not (program := shutil.which(name)):
            report(name, "not on PATH")
            continue
        home = scratch / name
        store = shutil.copytree(folder, home / "store")  # basic-memory rewrites the files that it indexes.
        if template := os.environ.get("KB_BENCH_PEER_HOME"):
            shutil.copytree(template, home, dirs_exist_ok=True)
        index, search = set_up(home, store)

        def call(arguments: list[str], program: str = program, home: Path = home) -> None:
            environment = os.environ | _QUIET | {"HOME": str(home)}
            subprocess.run([program, *arguments], cwd=home, env=environment, check=True, capture_output=True)

        report(f"{name}, full index", f"{milliseconds(call, [index])[0] / 1000:.1f} s")
        report(
            f"{name}, search, whole process", spread(milliseconds(call, [[*search, query] for query in queries[:5]]))
        )
