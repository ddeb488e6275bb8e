"""The kinds of work that commands stand for, and the words in which a rule speaks of each."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kb.text.shell.command_line import Command
from kb.text.shell.command_names import names_of


class Activity(NamedTuple):
    words: str
    """What a person would call it."""
    commands: str
    """A pattern for the names of its commands."""
    cue: str
    """A pattern for a text in lower case that gives advice on it."""
    led_up_to_by: str = ""
    """Advice that comes with a command is too late for it, so it is also due at this one."""
    usual_command: str = ""


_PACKAGES = "(?:npm|pnpm|yarn|bun|uv|uv pip|pip|poetry|pdm|cargo|go|bundle|composer|conda)"
_TASKS = "(?:npm|pnpm|yarn|bun|deno|turbo|nx|make|just|task|cargo|go|dotnet|mvn|gradlew?|mix|rake|rails|manage.py)"

ACTIVITIES = (
    Activity(
        "commit message",
        "git commit",
        r"commit (?:messages?|subjects?|titles?|bod(?:y|ies)|hooks?)|(?:conventional|signed|atomic|small) commits"
        r"|(?:before|when|after) (?:you |each |every |any |a )?commit(?:ting)?\b(?! (?:the |a )?transaction)"
        r"|(?:never|not|n't|always) (?:commit|amend)\b(?! (?:inside|within|the transaction|the session))"
        r"|commits (?:must|should|are|need|follow|use|start|carry)|(?:every|each|per) commit\b|sign (?:\w+ )?commits"
        r"|co-authored-by|signed-off-by|pre-commit",
        "git add",
        "git commit",
    ),
    Activity(
        "pull request",
        "gh pr(?: create| edit| ready| merge)|glab mr(?: create| update| merge)",
        r"(?<!in )(?<!see )(?:pull[ -]requests?|merge requests?|prs?)\b(?! ?#?\d)",
        "git push",
        "gh pr create",
    ),
    Activity(
        "push a branch",
        "git push",
        r"force[ -]push|(?:before|when|after) (?:you )?push(?:ing)?\b|(?:never|not|n't) push\b"
        r"|push(?:es|ed|ing)? (?:\w+ )?to (?:the )?`?(?:main|master|trunk|origin|remote)",
    ),
    Activity(
        "name a new branch",
        "git branch new",
        r"branch(?:es)? (?:names?|naming|are named|off|from|prefix|start)|name (?:\w+ )?branch"
        r"|(?:new|feature|topic|create a) branch",
    ),
    Activity(
        "merge or rebase a branch", "git (?:merge|rebase|cherry-pick)", r"rebas(?:e|ing)\b|merge (?:commit|conflict)"
    ),
    Activity(
        "publish a release",
        rf"git tag|gh release create|{_PACKAGES} publish|twine|goreleaser|{_TASKS} release\S*",
        r"(?:cut|cutting|publish|publishing|tag|tagging|make|making|before|each|every) (?:a |the )?(?:new )?release"
        r"|releases? (?:process|tags?|checklist|are|is cut|must)|releasing\b|version tags?",
    ),
    Activity(
        "run tests",
        rf"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|playwright|ctest|{_TASKS} test\S*",
        r"run(?:ning)? (?:[\w-]+ ){0,3}tests?\b|tests? (?:suite )?(?:needs?|requires?|(?:must be |are |only )?runs?)\b",
    ),
    Activity(
        "add a dependency",
        rf"{_PACKAGES} (?:add|get|require|remove|update|upgrade|lock|install new)",
        r"(?:add|adding|new|install|installing|upgrad\w+|updat\w+|bump\w*|pin|pinning) (?:[\w-]+ ){0,2}dependenc"
        r"|dependencies (?:must|are|need|go|should)|lock ?files?\b",
    ),
    Activity(
        "database migration",
        rf"alembic|flyway|liquibase|prisma|{_TASKS} \S*migrat\S*",
        r"migrations? (?:must|are|is|should|needs?|never|runs?|files?)\b"
        r"|(?:run|running|writ\w+|creat\w+|generat\w+|edit\w*|new|every|each) (?:[\w-]+ ){0,2}migrations?\b",
    ),
    Activity(
        "deploy",
        rf"(?:terraform|tofu|kubectl) apply|helm (?:install|upgrade)|pulumi up|(?:{_TASKS} )?deploy\S*",
        r"(?:never|not|n't|only|to|before|when|after|we) (?:you |a |each |every )?deploy(?:ing)?\b"
        r"|deploy(?:ment)?s (?:must|are|need|go|happen|run|should)",
    ),
)
_CUES = [(activity, re.compile(rf"\b(?:{activity.cue})")) for activity in ACTIVITIES]


def activities_of(commands: Iterable[Command]) -> list[Activity]:
    """Those that the commands carry out, and after them those that they lead up to."""
    names = {name for command in commands for name in _told_apart(command)}
    now = [activity for activity in ACTIVITIES if any(re.fullmatch(activity.commands, name) for name in names)]
    return now + [activity for activity in ACTIVITIES if activity.led_up_to_by in names and activity not in now]


def activities_in(text: str) -> list[Activity]:
    """Those on which a text gives advice."""
    lowered = text.lower().replace("’", "'")
    return [activity for activity, cue in _CUES if cue.search(lowered)]


def _told_apart(command: Command) -> set[str]:
    """Some commands do one thing with a name for an argument, and another without."""
    names, words = names_of([command]), command.words
    has_name = any(not word.startswith("-") for word in words[2:])
    if names & {"git checkout", "git switch", "git worktree add"} and {"-b", "-B", "-c", "-C"} & {*words}:
        return {"git branch new"}
    if "git branch" in names and has_name and not words[2].startswith("-"):
        return {"git branch new"}
    if "git tag" in names and (not has_name or {"-l", "--list", "--contains"} & {*words}):
        return set()
    if {"install", "i"} & {*words[:-1]} and not {"-r", "-e"} & {*words} and not words[-1].startswith(("-", ".")):
        return names | {f"{name} new" for name in names}
    return names
