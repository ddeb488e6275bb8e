"""Finds a password by its place: in a URL, among a command's arguments, in a header, or after a user's name."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from kb.text.secrets.values import VALUE, is_key, is_literal, is_mixed, is_stand_in, is_unmistakable, value_of


@dataclass(frozen=True)
class Place:
    sign: str
    """For RE2: what a text must hold for the pattern to be worth trying."""
    pattern: str
    accepts: Callable[[str], bool] = is_literal
    kind: str = "password"

    def findings(self, text: str) -> Iterator[tuple[int, str]]:
        for match in re.finditer(self.pattern, text):
            value = match.groupdict().get("whole") or value_of(match)
            if value != match.groupdict().get("user") and self.accepts(value):
                yield match.start(), self.kind


_ARGUMENTS = r"(?:(?![|;]|&&|\. )[^\n`]|(?<=\\)\n){0,240}?"
_READS_INPUT = r"chpasswd|sudo -S|-stdin|--with-token"
_WORD_AND_YEAR = r"[a-z]*[A-Z][A-Za-z]+(?:19|20)\d\d"
_USER = r"(?P<user>[\w.@+\\$-]{1,64}+)"


def _argument(programs: str, opening: str, accepts: Callable[[str], bool] = is_literal) -> Place:
    return Place(rf"\b(?:{programs})\s", rf"\b(?:{programs})(?= ){_ARGUMENTS}\s(?:{opening}){VALUE}", accepts)


def _is_chosen(value: str) -> bool:
    return not is_stand_in(value)


PLACES = (
    # A password may hold `@` and `/`, so it runs to the last `@`. Digits before a `/` are a port.
    Place(
        r"://[^\s/]*:\S+@",
        r"://(?P<user>[^\s:/\[]{0,128}+):(?!(?:\d+|port|\$\w+)[/?#,])(?P<whole>[^\s\"`]{1,128})@(?=[\w\[$<{])",
        _is_chosen,
        "password in a URL",
    ),
    Place(r"://[\w-]+@", r"https?://(?P<whole>[\w-]{20,128})@(?![\w.-]{0,60}sentry)", is_key, "token in a URL"),
    Place(r"@(?:tcp|unix)\(", r"\b(?P<user>\w{1,64}+):(?P<whole>\S{1,128})@(?:tcp|unix)\(", _is_chosen),
    Place(
        r"sqlplus|impdp|expdp|:thin:",
        r"(?:(?:sqlplus|impdp|expdp) (?:-\w+ )?|:thin:)(?P<user>\w{1,64})/(?P<whole>[^\s@]{1,64})",
    ),
    _argument(r"mysql\w*|mariadb[\w-]*|7za?|rar|unrar", r"-p(?![a-z]+-[a-z]|(?:ort|assword)\b)"),
    _argument(r"sshpass|(?:docker|podman|helm registry|az|oc|cf|skopeo) login|mongo\w*|mosquitto_[ps]ub", r"-[pP] ?"),
    _argument(r"sqlcmd|bcp|osql|isql|ipmitool|zip|unzip", r"-P ?"),
    _argument(r"(?:redis|valkey)-cli", r"-a |AUTH "),
    _argument(r"ldap(?:search|add|modify|delete|whoami|passwd)|security add-[\w-]+", r"-w ?"),
    _argument(r"snmp(?:walk|get|set|bulkwalk)", r"-[cAX] ", is_mixed),
    _argument(r"ssh-keygen", r"-[NP] "),
    _argument(r"openssl", r"-k |pass:"),
    _argument(
        r"curl|https?|xh|lftp|smbclient|rpcclient", rf"(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]?[\"']?{_USER}[:%,]"
    ),
    _argument(r"htpasswd", r"-\w*b\w* (?:[./]\S{1,80} )?[\w.-]{1,64} "),
    _argument(r"rabbitmqctl", r"(?:add_user|change_password) \S{1,64} "),
    _argument(r"net use|net user", r"", is_unmistakable),
    _argument(r"secrets? set", r"(?:--body|-b|--value)[ =]", is_mixed),
    _argument(r"vault login", r"", is_key),
    Place(
        _READS_INPUT,
        rf"\b(?:echo|printf) (?:-n )?(?:[\"']?\w{{1,32}}:)?{VALUE}[\"']? ?\|[^\n|]{{0,120}}?(?:{_READS_INPUT})",
    ),
    Place(r" -[pP] ?\S", rf" (?:-[uU] ?|--user(?:name)?[ =]){_USER} -[pP] ?{VALUE}", is_unmistakable),
    Place(
        r"(?i)identified (?:with \w+ )?by|SecureString",
        rf"(?i)(?:identified (?:with \w+ )?by|To-SecureString(?: -String)?) (?=[\"']){VALUE}",
    ),
    Place(
        r"(?i)(?:auth\w*|login|credentials?|connect\w*) ?=? ?\(",
        rf"(?i)(?:auth(?:enticate)?|login|credentials?|connect(?:ion)?) ?=? ?\("
        rf"(?:[^\n,()]{{1,120}}, ?){{0,2}}[\"']{_USER}[\"'], ?(?=[\"']){VALUE}\)",
        is_mixed,
    ),
    Place(
        r"(?i)(?:bearer|basic|authorization\W+\w+) +[\w.~+/=-]{12}",
        r"(?i)(?:bearer|basic|authorization\W{1,4}\w{1,12}) +(?P<whole>[\w.~+/=-]{12,256}+)",
        lambda value: is_key(value) or (value.endswith("=") and is_mixed(value)),
        "authorization token",
    ),
    Place(
        r"(?i)authorization\W+[\w-]{20}",
        r"(?i)authorization[\"']?: ?[\"']?(?P<whole>[\w-]{20,256}+)",
        is_key,
        "authorization token",
    ),
    Place(
        r"(?i)(?:auth|creds|credentials|login)=",
        rf"(?:AUTH|CREDS|CREDENTIALS|LOGIN)=[\"']?{_USER}[:/]{VALUE}",
        is_mixed,
    ),
    Place(
        r"(?i)\b(?:admin|root) ?[/:]|wi-?fi|ssid|\bp: ",
        rf"(?:(?<![\w/.:-])(?:admin|root)(?: / |[/:])|(?i:wi-?fi|ssid)[^\n/]{{1,40}} / |\bu: \S{{1,64}} p: ){VALUE}",
        lambda value: is_unmistakable(value) or bool(re.fullmatch(_WORD_AND_YEAR, value)),
    ),
    # "Log in with NAME / VALUE". A capital marks a provider, as in "Google/Office365".
    Place(
        r"(?i)\b(?:(?:log(?:ged|ging)?|sign)[ -]?[io]n|creds|credentials|zugang|(?:admin|root)`? "
        r"|(?:account|user|pass|password)(?:\**:| (?:for|on|to|is|are)\b))[^\n]*[/:]",
        r"(?i)(?:\b(?:log(?:ged|ging)?|sign)[ -]?(?:in|on)(?:to)?(?: [\w.:/-]{1,60}){0,4}? (?:with|as|using):?"
        r"|\b(?:login|credentials|creds|account|user|user(?:name)?/pass(?:word)?|zugang(?:sdaten)?)"
        r"(?: (?:for|on|to)(?: [\w.-]{1,40}){1,4}?)?(?:\**:\**| (?:is|are):?)|(?= (?:admin|root)`? / ))"
        r" {1,4}[\"'`]?(?P<user>admin\w{0,9}|(?-i:[a-z])[\w.@+-]{0,63}+)[\"'`]?(?: / |[/:])[\"'`]?"
        r"(?P<whole>[^\s\"'`/,)]{5,64}[^\s\"'`/,.)])(?![^\s\"'`,.)])",
        lambda value: is_mixed(value) and not re.fullmatch(r"[a-z_-]{8,}\d", value),
    ),
)
