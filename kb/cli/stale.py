"""`kb stale`."""

from argparse import ArgumentParser, Namespace

from kb.cli import checks, common
from kb.cli.output import count, show, show_json, show_row, style, warn


def define_stale(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit 1 if any memory is stale")
    common.add_json(parser)


def run_stale(args: Namespace) -> int:
    """List the memories whose files are gone or changed, whose paths match nothing, or that have expired or faded.

    Examples:
      kb stale
      kb stale --json
    """
    found = checks.connect(args).read("stale")
    if args.json:
        show_json(found)
    elif found:
        for stale in found:
            show_row(stale["memory"])
            for evidence in stale["evidence"]:
                show(style(f"  {evidence['code']:<9}", "yellow"), " ".join(evidence["message"].split()))
        remedy = "`kb evolve ID --reason observation` confirms one, `kb edit` corrects it, and `kb resolve` retires it"
        warn(f"{count(len(found), 'memory', 'memories')} to look at; {remedy}")
    else:
        warn("no memory is stale")
    return int(args.check and bool(found))
