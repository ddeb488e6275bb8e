"""`kb init`, `types`, `daemon` and `completion`."""

import os
from argparse import ArgumentParser, Namespace

from kb.cli import common
from kb.cli.output import show, show_json, show_receipt, style, warn
from kb.config.discovery import FOLDER_NAME, find_folder, folder_or_global, inside, repository_top
from kb.daemon.client import Client
from kb.errors import KbError

define_types = common.add_json
define_init = common.add_commit


def run_init(args: Namespace) -> None:
    """Create memories/kb.toml at the top of the repository, and commit it. Other files there stay as they are.

    Examples:
      kb init
      kb --dir docs/memories init
    """
    from pathlib import Path

    from msgspec import structs

    from kb import notices
    from kb.store.new_folder import start_folder

    here = os.path.realpath(os.getcwd())
    top = repository_top(here)
    found = find_folder(args.dir)
    named = args.dir or os.environ.get("KB_DIR")
    folder = found if found and (named or top) else inside(os.path.join(top or here, FOLDER_NAME), top or here)
    said: list[str] = []
    notices.collected.set(said)
    receipt = start_folder(Path(folder), commit=args.commit is None)
    for notice in said:
        warn(notice)
    outcome = structs.asdict(receipt) if receipt else {"committed": False}
    if args.json:
        show_json({"folder": folder, "created": bool(receipt), **outcome})
    elif receipt:
        show(f"Started {os.path.relpath(folder)}{os.sep}. Put Markdown files in it, or run `kb save TEXT`.")
        show_receipt(outcome)
    else:
        show(f"{os.path.relpath(folder)}{os.sep} is set up already.")


def run_types(args: Namespace) -> None:
    """Explain each type of memory: when to use it, how fast it fades and how much it is favoured.

    Examples:
      kb types
    """
    if find_folder(args.dir):
        specs = common.connect(args).read("types")
    else:
        from msgspec import to_builtins

        from kb.model.types import BUILT_IN_TYPES

        specs = to_builtins(BUILT_IN_TYPES)
    if args.json:
        show_json(specs)
        return
    for domain in dict.fromkeys(spec["domain"] for spec in specs):
        show(style("For any project" if domain == "any" else f"For {domain}", "bold"))
        for spec in (spec for spec in specs if spec["domain"] == domain):
            ageing = (
                f"half-life {spec['half_life']:g} days, floor {spec['floor']:g}" if spec["half_life"] else "never fades"
            )
            show("  ", style(f"{spec['name']:<13}", "cyan"), " ", spec["description"])
            show(" " * 16, style(f"{ageing}, boost {spec['boost']:g}", "dim"))


def define_daemon(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("start", "stop", "run"), help="run stays in the foreground")
    common.add_json(parser)


def run_daemon(args: Namespace) -> None:
    """Start or stop this folder's daemon. Queries start it when they need it, and it stops after an idle hour.

    Examples:
      kb daemon stop
    """
    from kb.daemon import lifecycle

    client = Client(find_folder(args.dir) or folder_or_global()) if args.action == "stop" else common.connect(args)
    if args.action == "run":
        from kb.daemon.server import serve

        if lifecycle.is_alive(client.address):
            raise KbError("a daemon is already running for this folder; `kb daemon stop` ends it")
        serve(client.folder)
    if args.action == "stop":
        stopped = client.address.is_private() and lifecycle.stop(client.address)
        result, message = {"stopped": stopped}, "Stopped the daemon." if stopped else "No daemon was running."
    else:
        client.read("types")
        if not (running := client.ping()):
            raise KbError(f"no daemon can start here, so commands answer in process; see {client.address.log}")
        result, message = running, f"The daemon is running, pid {running['pid']}."
    if args.json:
        show_json(result)
    else:
        show(message)


def define_completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "powershell"))


def run_completion(args: Namespace) -> None:
    """Print the script that makes a shell complete commands, options, types and ids.

    Examples:
      eval "$(kb completion bash)"
      kb completion fish > ~/.config/fish/completions/kb.fish
    """
    from argcomplete.shell_integration import shellcode

    print(shellcode(["kb"], shell=args.shell))
