"""`kb index` and `status`."""

import os
import sys
from argparse import Namespace

from kb.cli import common
from kb.cli.output import Json, count, show, show_json, show_problem, style
from kb.daemon.client import Client

_PROBLEMS_SHOWN = 50

define_index = define_status = common.add_json


def run_index(args: Namespace) -> None:
    """Bring the index up to date and wait until it is complete, fetching the model if need be.

    The daemon does the same in the background, so this is never required.

    Examples:
      kb index
    """
    client = common.connect(args)
    status = _with_progress_bar(client) if sys.stderr.isatty() else client.read("index")
    _show_status(status, args.json)


def _with_progress_bar(client: Client) -> Json:
    import threading
    from concurrent.futures import Future, wait

    from tqdm import tqdm

    outcome: Future[Json] = Future()

    def index() -> None:
        try:
            outcome.set_result(client.read("index"))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=index, daemon=True).start()
    with tqdm(desc="Starting", unit=" passages", leave=False, delay=0.2) as bar:
        while not wait([outcome], 0.1).done:
            if progress := client.progress():
                stage = "Refining" if progress["refining"] else f"Reading ({progress['files']:,} files)"
                bar.set_description_str("Fetching the model" if progress["fetching"] else stage, refresh=False)
                bar.total = progress["passages"] or None
                bar.update(progress["passages"] - progress["waiting"] - bar.n)
    return outcome.result()


def run_status(args: Namespace) -> None:
    """Count the memories, name each file that has a problem, and say whether the daemon runs. Does not start it.

    Examples:
      kb status --json
    """
    _show_status(common.connect(args).starting_no_daemon().read("status"), args.json)


def _show_status(status: Json, as_json: bool) -> None:
    daemon = status.setdefault("daemon", None)
    if as_json:
        show_json(status)
        return
    personal = f" ({status['global_memories']:,} global)" if status["global_memories"] else ""
    rows = {
        "Folder": status["folder"],
        "Memories": f"{status['memories']:,}{personal}, {status['refined']:,} refined",
        "Model": f"{status['model']}; `kb index` fetches it" if status["model"] else "ready",
        "Pending": count(status["pending"], "proposal")
        + ("; `kb review` goes through them" if status["pending"] else ""),
        "Daemon": f"running, pid {daemon['pid']}" if daemon else "not running; the next query starts it",
        "Problems": f"{status['problems']:,}",
    }
    for name, value in rows.items():
        show(style(f"{name:<10}", "dim"), value)
    for problem in status["problem_list"][:_PROBLEMS_SHOWN]:
        show_problem(problem, os.path.relpath(status["folder"]))
    if status["problems"] > _PROBLEMS_SHOWN:
        show(f"… and {status['problems'] - _PROBLEMS_SHOWN:,} more, which --json lists")
