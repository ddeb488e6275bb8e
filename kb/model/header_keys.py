"""The table of the keys in a memory's header. On the path of every command, so it imports nothing.

A new key takes a row here, and a field in `Memory` and, if callers may set it, in `Fields` or `SaveFields`.
"""


class Key:
    """`kind` says how the value is read (`header_values.READERS`), given as an option and described in the schema."""

    # `meaning` is shown wherever a memory or a change to it is, and a `note` to reviewers.
    # An `origin` is in a diff only when it changes, and `bookkeeping` never.
    role = "meaning"
    # `fill` takes the other memory's value where there is none, `unite` joins two lists or mappings,
    # `keep` ignores the other's, and `own` is left to `merged_fields`. Only meaning and notes merge.
    merge = "fill"
    aliases: tuple[str, ...] = ()
    place = ""  # Its gap in a header, from `key_places`. A key with none is not expected to change.
    apart = ""  # If a difference keeps two memories from merging by themselves: the plural that says so.
    searched = False  # Its words are indexed after the body.
    option = ""  # Of `kb save`, `evolve` and `propose`, with its placeholder.
    help = ""  # For the option, in place of the description.
    save_only = False  # Of those three, only `save` takes it.

    def __init__(self, name: str, kind: str, description: str, **traits: object) -> None:
        self.name, self.kind, self.description = name, kind, description
        vars(self).update(traits)


# fmt: off
_ROWS = (
    Key("id", "id", "Names the memory wherever its file moves. kb sets it.", role="bookkeeping"),
    Key("type", "type", "A built-in type, or one that kb.toml declares. By default the folder's name, else fact.",
        apart="types", option="--type -t TYPE", help="see `kb types`"),
    Key("title", "title", "Whom or what the memory is about. Without it: `name`, else a file name that a person chose.",
        place="title", merge="own", option="--title TEXT", help="whom or what it is about"),
    Key("tags", "tags", "Subjects to filter by.",
        aliases=("tag",), place="tags", merge="unite", option="--tag TAG", help="may be repeated"),
    Key("summary", "text", "One line that stands for a long memory.",
        place="title", apart="summaries", searched=True,
        option="--summary TEXT", help="one line that stands for a long memory"),
    Key("context", "text", "Why the learning matters. kb guard quotes it as a rule's reason.",
        place="context", apart="contexts", searched=True, option="--context TEXT", help="why it matters"),
    Key("created_at", "time", "By default, when git first saw the file.",
        role="bookkeeping", aliases=("created", "date_created")),
    Key("updated_at", "time", "When the text last changed. The memory ages from here.",
        role="bookkeeping", aliases=("updated", "modified", "date_modified", "last_updated"), place="revision"),
    Key("change_reason", "reason", "Why it last changed.", role="bookkeeping", place="revision"),
    Key("usage_count", "count", "How often the team's agents have been given it.", role="bookkeeping", place="count"),
    Key("status", "status", "Resolved, superseded, deprecated and rejected memories are not recalled. "
        "Lint reports a word that kb does not know.", place="status", merge="keep"),
    Key("severity", "severity", "error: the rule must never be broken. warning, the default: say so when it is.",
        place="severity", apart="severities", option="--severity {error,warning}",
        help="whether a rule may ever be broken"),
    Key("pinned", "flag", "Put it in every opening brief.",
        place="pin", option="--pin", help="put it in every opening brief", save_only=True),
    Key("paths", "patterns", "The files that it applies to, as patterns in the style of .gitignore.",
        place="reach", merge="own", apart="paths", option="--path GLOB", help="files that it applies to"),
    Key("commands", "patterns", "Shell patterns, such as `git tag*`. An agent is given it when it runs such a command.",
        place="reach", merge="unite", option="--command PATTERN", help="shell commands that it applies to"),
    Key("applies_when", "texts", "The kinds of work in which it applies, as short phrases in a requester's words.",
        place="reach", merge="unite", option="--applies-when PHRASE", help="a kind of work in which it applies"),
    Key("forbid", "regex", "An RE2 pattern that kb guard rejects. Put it in single quotes.",
        place="reach", apart="forbidden patterns",
        option="--forbid PATTERN", help="an RE2 pattern that `kb guard` rejects"),
    Key("forbid_command", "regex", "An RE2 pattern for the shell commands that an agent must not run. "
        "With severity error they are refused.", place="reach", apart="forbidden commands",
        option="--forbid-command PATTERN", help="an RE2 pattern for commands that an agent must not run"),
    Key("supersedes", "links", "The ids of the memories that this one replaces.",
        place="rivals", merge="unite",
        option="--supersedes ID", help="a memory that this one replaces", save_only=True),
    Key("contradicts", "links", "The ids of the memories that disagree with this one.", place="rivals", merge="unite"),
    Key("related", "links", "The ids of related memories. Wikilinks in the body count too.",
        place="related", merge="unite"),
    Key("also_said", "texts", "Other wordings, kept by a merge.", place="revision", merge="own", searched=True),
    Key("source_file", "text", "The file that it is about, relative to the repository.", role="note", merge="keep",
        option="--source-file FILE", help="the file that it is about or came from", save_only=True),
    Key("source_repo", "name", "The repository that it was learned in.", role="origin", save_only=True),
    Key("source_tool", "name", "The tool that saved it.",
        role="origin", option="--source-tool TOOL", help="default: the agent that runs this, else cli", save_only=True),
    Key("project", "name", "The project that it was learned in.",
        role="origin", option="--project PROJECT", help="default: the repository's name", save_only=True),
    Key("session_id", "name", "The conversation that it was learned in.",
        role="origin", option="--session --session-id ID", help="default: $KB_SESSION_ID", save_only=True),
    Key("allow_secret", "flag", "What looks like a secret here is none.",
        role="note", option="--allow-secret", help="this memory may hold what looks like a secret"),
    Key("metadata", "mapping", "Anything else, as keys and values.", role="note", merge="unite", save_only=True),
    Key("structured_data", "mapping", "Typed data, such as a decision's rationale. kb lint checks it against the type.",
        place="revision", merge="own", apart="typed data", searched=True,
        option="--data JSON", help="typed data, as a JSON object"),
    Key("verbatim", "flag", "Keep the body's spaces and line ends as they are. kb sets it where needed.",
        role="bookkeeping"),
)
# fmt: on

KEYS = {key.name: key for key in _ROWS}
"""In the order in which kb writes them."""


def of_kind(*kinds: str) -> tuple[str, ...]:
    return tuple(key.name for key in _ROWS if key.kind in kinds)


def in_role(*roles: str, without: tuple[str, ...] = ()) -> tuple[str, ...]:
    return tuple(key.name for key in _ROWS if key.role in roles and key.name not in without)


LISTS = of_kind("tags", "patterns", "links", "texts")
REPLACEABLE = tuple(key.name for key in _ROWS if key.option and not key.save_only and key.name != "tags")
"""The keys whose values a proposed change replaces. It adds to the tags."""
