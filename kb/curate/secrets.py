"""Finds credentials in text, so that none reaches a file, a log or a commit. No value is ever returned or shown."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import pairwise
from typing import Any

import re2

from kb.errors import SecretError


@dataclass(frozen=True)
class Secret:
    line: int
    """Counted from 1."""
    kind: str


# Kind, how such a token starts, and the detect-secrets plugin that knows the rest of it. That package takes ten times
# as long to import as a save takes, so it is asked only about a word that starts like one of its tokens.
_DETECTED = (
    ("AWS access key", r"A3T|ABIA|ACCA|AKIA|ASIA", "aws.AWSKeyDetector"),
    ("Artifactory token", r"AKC", "artifactory.ArtifactoryDetector"),
    ("Azure storage key", r"AccountKey=", "azure_storage_key.AzureStorageKeyDetector"),
    ("Discord bot token", r"[MNO][\w-]{23,25}\.[\w-]{6}\.", "discord.DiscordBotTokenDetector"),
    ("GitHub token", r"gh[pousr]_", "github_token.GitHubTokenDetector"),
    ("GitLab token", r"gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941", "gitlab_token.GitLabTokenDetector"),
    ("JSON web token", r"eyJ", "jwt.JwtTokenDetector"),
    ("Mailchimp key", r"[0-9a-f]{32}-us\d", "mailchimp.MailchimpDetector"),
    ("PyPI token", r"pypi-AgE", "pypi_token.PypiTokenDetector"),
    ("SendGrid key", r"SG\.", "sendgrid.SendGridDetector"),
    ("Slack token", r"xox[abposr]-", "slack.SlackDetector"),
    ("Square secret", r"sq0csp-", "square_oauth.SquareOAuthDetector"),
    ("Stripe key", r"[rs]k_live_", "stripe.StripeDetector"),
    ("Telegram bot token", r"(?<!:)\d{8,10}:AA", "telegram_token.TelegramBotTokenDetector"),
    ("Twilio key", r"SK[0-9a-f]{32}", "twilio.TwilioKeyDetector"),
)
# Shapes that detect-secrets lacks.
_SHAPES = (
    ("Anthropic key", r"sk-ant-[\w-]{24}"),
    ("OpenAI key", r"sk-(?:(?:proj|svcacct|admin|None)-[\w-]{20}|[A-Za-z0-9]{20})"),
    ("OpenRouter key", r"sk-or-v\d-[0-9a-f]{32}"),
    ("GitHub token", r"github_pat_\w{30}"),
    ("Google credential", r"AIza[\w-]{35}|GOCSPX-[\w-]{24}|ya29\.[\w-]{30}"),
    ("Hugging Face token", r"hf_[A-Za-z0-9]{30}"),
    ("npm token", r"npm_[A-Za-z0-9]{36}"),
    ("Slack token", r"xapp-\d-[\w-]{30}"),
    ("Slack webhook", r"hooks\.slack\.com/services/T\w{6,12}/B\w{6,12}/\w{20}"),
    ("Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d{17,20}/[\w-]{60}"),
    ("Stripe key", r"(?:[rs]k_test|whsec)_[A-Za-z0-9]{24}"),
    ("Vault token", r"hv[sbr]\.[\w-]{24}"),
    ("API key", r"(?:gsk_|xai-|pplx-|dop_v1_|shpat_|lin_api_|sbp_|ntn_)[A-Za-z0-9]{32}|dckr_pat_[\w-]{24}"),
    ("private key", r"AGE-SECRET-KEY-1[0-9A-Z]{50}"),
)
_KINDS = [kind for kind, *_ in (*_DETECTED, *_SHAPES)]
_STARTS = [start for _, start, *_ in (*_DETECTED, *_SHAPES)]
_TOKEN = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?=[\w.:/+=-]{20})(?:"
    + "|".join(f"({start})" for start in _STARTS)
    + r")[\w.+/-]*+=*+",
    re.ASCII,
)
_LONG_WORD = re.compile(r"[\w.:/+=\\-]{20,}+", re.ASCII)
# The armour line alone is how people write about keys; a key has a body.
_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY|PuTTY-User-Key-File-\d)(?:(?!END ).){0,200}?([A-Za-z0-9+/]{20,80})", re.DOTALL
)
_URL_PASSWORD = re.compile(r"://([^\s:/@]{0,128}+):([^\s/@]{1,256}+)@(?=[\w\[$<{])")
_CURL_PASSWORD = re.compile(r"curl [^\n]{0,200}?(?:-u|--user)[ =]?['\"]?([^\s:]{1,64}+):([^\s'\"]{1,256}+)")
_AUTHORIZATION = re.compile(r"(?:bearer|basic|authorization: token) +([\w.~+/=-]{16,}+)", re.ASCII | re.IGNORECASE)
_ASSIGNMENT = re.compile(
    r"""(?:(?P<password>pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|(?<=;)pwd)
          |secret(?:[_-]?key(?:_base)?)?|token|(?:api|access|auth|private|signing|encryption|master|license)[ _-]?key)
        (?:["'`*\]]{0,3}[ \t]{0,40}+(?:=>|:=|[=:：])\*{0,2}|(?P<prose>(?:[ ]for(?:[ ][\w-]{1,30}){1,3})?[ ]is:?[ ])
          |(?<=--password)[ ])
        [ \t]{0,40}+(?P<quote>["'`“‘]?)(?P<value>(?:(?![;&,]\w{1,30}=)[^\s"'`“”‘’。，]){6,256}+)""",
    re.IGNORECASE | re.VERBOSE,
)
# "Log in with NAME / VALUE" and "as NAME with password VALUE". A capital marks a provider, as in "Google/Office365".
_LOGIN = re.compile(
    r"""\b(?P<prose>(?P<password>
          (?:(?:log(?:ged|ging)?|sign)[ -]?(?:in|on)(?:to)?(?:[ ][\w.-]{1,40}){0,3}?[ ](?:with|as|using):?
            |(?:login|credentials|creds)(?:[ ]for(?:[ ][\w.-]{1,40}){1,3}?)?(?::|[ ](?:is|are):?))
          [ ]{1,4}["'`]?(?:admin\w{0,9}|(?-i:[a-z])[\w.@+-]{0,63}+)["'`]?[ ]?[/:][ ]?
          |(?:with|and)[ ](?:the[ ])?password[ ]))
        (?P<quote>["'`]?)(?P<value>[^\s"'`/,]{6,256}+)(?!/)""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"^[$%<{\[(@:~/\\]|^!\w+$|\$[{(]|[#%{]\{|<\w[\w -]*>|\.\.\.|…|\*\*\*|•|x{5}|0{12}|example|placeholder|redacted"
    r"|change[_-]?(?:me|it|this)|(?<![a-z])(?:your|dummy|fake|sample|here|todo)(?![a-z])|^your",
    re.IGNORECASE,
)
_STOCK_PASSWORD = re.compile(
    r"(?:my|the|some|db|test|super|top|new|old|user)?[_-]?"
    r"(?:pass(?:word|wd)?|pwd?|secret|token|key|test|root|admin|guest|postgres|mysql|foo|bar|x-oauth-basic){1,2}"
    r"|(?:[a-z]+[_-])+(?:pass(?:word)?|pwd|secret|token|key)|.",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"[A-Za-z_][\w.:&>?!-]*[(\[<]|\w+://|arn:|\.{1,2}/"
    r"|[A-Za-z_]\w*(?:[?!]?\.\w+)*\.[A-Za-z_]+[!?]?$|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$"
)
_TECHNICAL_WORD = re.compile(
    r"(?:argon2|pbkdf2|sha|md5|aes|base|utf|[hre]s\d{3}|bcrypt|scrypt|oauth|1password|varchar)[\w-]{0,12}"
    r"|\d+(?:\+|-\d+)?(?:-[a-z]+)*|(?:min|max)\W?\d+|string!",
    re.IGNORECASE,
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CAPITAL_THEN_SMALL = ((False, True), (False, False))
_SHORTEST_SECRET = 6
_MOST_NAMED = 3

# The patterns above try every position. One pass of RE2 tells which can match at all, and most texts end there.
_SIGNS = re2.Set.SearchSet()
# A counted repeat would swell RE2's automaton, and it has no lookbehind.
_TOKEN_SIGN = _SIGNS.Add(re.sub(r"\{[\d,]+\}", "+", "|".join(_STARTS)).replace("(?<!:)", ""))
_LAYOUT_SIGN = _SIGNS.Add(r"PRIVATE KEY|PuTTY-User|://[^/@]*:[^/@]+@|curl ")
_WORDED_SIGN = _SIGNS.Add(
    r"(?i)(?:bearer|basic) +[\w.~+/=-]{16}|secret|(?:token|pass|password|passwd|phrase|pwd|key)\b"
    r"|\b(?:(?:log(?:ged|ging)?|sign)[ -]?[io]n|creds|credentials)"
)
_SIGNS.Compile()


def find_secrets(text: str) -> list[Secret]:
    """One credential for each line that holds any, in order."""
    findings = list(_findings(text))
    line_ends = [end.start() for end in re.finditer(r"\r\n?|\n", text)] if findings else []
    kinds = {bisect(line_ends, position) + 1: kind for position, kind in reversed(findings)}
    return [Secret(line, kind) for line, kind in sorted(kinds.items())]


def refuse_secrets(text: str) -> None:
    """Raise `SecretError` if the text holds a credential."""
    if secrets := find_secrets(text):
        places = ", ".join(f"{secret.kind} on line {secret.line}" for secret in secrets[:_MOST_NAMED])
        more = f" and {len(secrets) - _MOST_NAMED} more" if len(secrets) > _MOST_NAMED else ""
        raise SecretError(
            f"the text appears to hold a secret ({places}{more}), so nothing was saved. Say where it is kept instead,"
            " such as $API_TOKEN. If it is no secret, pass --allow-secret (in a header, `allow_secret: true`)"
        )


def _findings(text: str) -> Iterator[tuple[int, str]]:
    """Positions and kinds, the most telling kinds first."""
    signs = _signs(text)
    for word in _LONG_WORD.finditer(text) if _TOKEN_SIGN in signs else ():
        for token in _TOKEN.finditer(word[0]):
            index = (token.lastindex or 1) - 1
            if not _PLACEHOLDER.search(token[0]) and _is_token(index, token[0]):
                yield word.start(), _KINDS[index]
    if _LAYOUT_SIGN in signs:
        yield from _laid_out_findings(text)
    start = 0
    for line in text.split("\n") if _WORDED_SIGN in signs else ():
        if len(line) > _SHORTEST_SECRET and _WORDED_SIGN in _signs(line):
            yield from ((start + position, kind) for position, kind in _worded_findings(line))
        start += len(line) + 1


def _signs(text: str) -> list[int]:
    return _SIGNS.Match(text.encode(errors="replace")) or []


def _laid_out_findings(text: str) -> Iterator[tuple[int, str]]:
    for key in _PRIVATE_KEY.finditer(text):
        if _looks_random(key[1]) or key[1].startswith(("MII", "b3Blbn")):
            yield key.start(), "private key"
    for pattern, kind in ((_URL_PASSWORD, "password in a URL"), (_CURL_PASSWORD, "password")):
        for login in pattern.finditer(text):
            if login[1] != login[2] and not _is_stand_in(login[2]):
                yield login.start(), kind


def _worded_findings(line: str) -> Iterator[tuple[int, str]]:
    for header in _AUTHORIZATION.finditer(line):
        if _looks_random(header[1]) and not _is_stand_in(header[1]):
            yield header.start(), "authorization token"
    for assignment in (*_ASSIGNMENT.finditer(line), *_LOGIN.finditer(line)):
        if _assigns_secret(assignment):
            yield assignment.start(), "password" if assignment["password"] else "key or token"


def _is_token(index: int, word: str) -> bool:
    if index >= len(_DETECTED):
        return any(map(str.isdigit, word[4:])) or not (word[4:].islower() or word[4:].isupper())
    detector = _detector(_DETECTED[index][2])
    if _KINDS[index] == "JSON web token":
        return word.count(".") >= 2 and bool(detector.is_formally_valid(word.rstrip(".")))
    return any(pattern.match(word.rstrip(".")) for pattern in detector.denylist)


@cache
def _detector(name: str) -> Any:
    """Only its patterns are used: they read no global setting and verify nothing online."""
    module, detector = name.split(".")
    return getattr(import_module(f"detect_secrets.plugins.{module}"), detector)()


def _assigns_secret(assignment: re.Match[str]) -> bool:
    value = assignment["value"]
    if not assignment["quote"]:
        value = value.rstrip(".,;:)]}*")
    if len(value) < _SHORTEST_SECRET or not value.isascii() or _is_stand_in(value) or _REFERENCE.match(value):
        return False
    if not assignment["password"]:
        is_identifier = assignment[0].lower().startswith("token") and _UUID.fullmatch(value)
        return len(value) >= 16 and _looks_random(value) and not is_identifier
    if _TECHNICAL_WORD.fullmatch(value):
        return value.isdigit() and not assignment["prose"]
    is_literal = assignment["quote"] in ('"', "'") and "=" in assignment[0]
    return is_literal or bool(re.search(r"\d|\w[!@#$%^&*+]", value)) or _looks_random(value)


def _is_stand_in(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _STOCK_PASSWORD.fullmatch(value))


def _looks_random(value: str) -> bool:
    """Generated text switches between digits, capitals and small letters far more often than any name does."""
    classes = [(char.isdigit(), char.isupper()) for char in value[:256] if char.isalnum()]
    switches = sum(before != after and (before, after) != _CAPITAL_THEN_SMALL for before, after in pairwise(classes))
    return len(classes) >= 12 and switches >= 0.22 * len(classes)
