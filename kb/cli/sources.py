"""`kb sources`."""

from argparse import Namespace

from kb.cli import options
from kb.cli.output import Json, count, show, show_json, style, warn
from kb.text.shortening import shorten

_NAMED_IN_SUMMARY = 5
_KINDS = {
    "instructions": "instruction file",
    "skill": "skill",
    "guide": "guide",
    "decision": "decision record",
    "linked": "linked document",
}

define_sources = options.add_json


def run_sources(args: Namespace) -> None:
    """List the repository's files whose rules are read in place: when they apply, and which agents load them unasked.

    Examples:
      kb sources
      kb search "commit message" --scope source
    """
    client = options.connect(args)
    sources = client.read("sources")
    if args.json:
        show_json(sources)
        return
    for source in sources:
        if source["skipped"]:
            show(style(source["file"], "yellow"), f"  not read: {source['skipped']}")
            continue
        size = f"{count(source['rules'], 'rule', 'rules')}, {source['tokens']:,} tokens"
        show(style(source["file"], "cyan"), style(f"  {_KINDS[source['kind']]}, {size}", "dim"))
        loaders = f"; loaded by {', '.join(source['loaded_by'])}" if source["loaded_by"] else ""
        description = f": {shorten(source['description'], 100)}" if source["description"] else ""
        show(f"    {shorten(source['applies'], 200)}{loaders or description}")
    if not sources:
        warn(f"no sources. {_advice(client.folder)}")


def _advice(folder: str) -> str:
    from pathlib import Path

    from kb.config.team import team_settings

    if patterns := team_settings(Path(folder)).sources:
        return f"No file that git tracks fits `sources` ({', '.join(patterns)}); a new file counts after `git add`"
    return '`kb init` sets `sources = "auto"`, which finds the guidance that git tracks'


def show_summary(sources: list[Json]) -> None:
    read = [source for source in sources if not source["skipped"]]
    if read:
        rules = count(sum(source["rules"] for source in read), "rule", "rules")
        show(f"Found {rules} in {count(len(read), 'file', 'files')}, to be read in place; `kb sources` lists them.")
    else:
        show("Found no guidance for agents among the files that git tracks.")
    for kind, name in _KINDS.items():
        if files := [source["file"] for source in read if source["kind"] == kind]:
            more = ", …" * (len(files) > _NAMED_IN_SUMMARY)
            show(f"  {count(len(files), name, name + 's')}: {', '.join(files[:_NAMED_IN_SUMMARY])}{more}")
    if unread := len(sources) - len(read):
        warn(f"{count(unread, 'file is', 'files are')} not read; `kb sources` says why")
