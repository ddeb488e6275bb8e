"""Finds a credential by its own shape: a vendor's token, a webhook's address or a private key."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from kb.text.secrets.values import is_generated, is_placeholder

# Kind, how such a token starts, and the detect-secrets plugin that knows the rest of it. That package takes ten times
# as long to import as a save takes, so it is asked only about a word that starts like one of its tokens.
_DETECTED = (
    ("AWS access key", r"A3T|ABIA|ACCA|AKIA|ASIA", "aws.AWSKeyDetector"),
    ("Artifactory token", r"AKC", "artifactory.ArtifactoryDetector"),
    ("Azure storage key", r"AccountKey=", "azure_storage_key.AzureStorageKeyDetector"),
    ("Discord bot token", r"[MNO][\w-]{23,25}\.[\w-]{6}\.", "discord.DiscordBotTokenDetector"),
    ("GitHub token", r"gh[pousr]_", "github_token.GitHubTokenDetector"),
    ("GitLab token", r"gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941", "gitlab_token.GitLabTokenDetector"),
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
    ("JSON web token", r"(?<![\w-]{2}[_-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{16}"),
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
    (
        "API key",
        r"(?:shp(?:ss|ca|pa)_|do[or]_v1_|glsa_|glc_|sntry[su]_|r8_|nfp_|rnd_|pul-|rubygems_|xkeysib-)[A-Za-z0-9]{30}",
    ),
    (
        "API key",
        r"(?:tskey-[a-z]+-|figd_|nvapi-|tvly-|pcsk_|sb_secret_|pscale_(?:tkn|pw)_|dp\.(?:st|pt|sa)\.)[\w.-]{30}",
    ),
    ("API key", r"dapi[0-9a-f]{32}|ATATT3[\w-]{40}|PMAK-[0-9a-f]{24}|NRAK-[A-Z0-9]{27}|secret_[A-Za-z0-9]{43}|ops_eyJ"),
    (
        "API key",
        r"pat-(?:na|eu)\d-[0-9a-f-]{36}|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}|[A-Za-z0-9]{14}\.atlasv1\.|sq0atp-[\w-]{22}",
    ),
    ("private key", r"AGE-SECRET-KEY-1[0-9A-Z]{50}"),
)
_KINDS = [kind for kind, *_ in (*_DETECTED, *_SHAPES)]
_STARTS = [start for _, start, *_ in (*_DETECTED, *_SHAPES)]
_TOKEN = (
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?=[\w.:/+=-]{20})(?:"
    + "|".join(f"({start})" for start in _STARTS)
    + r")[\w.+/-]*+=*+"
)
_LONG_WORD = re.compile(r"[\w.:/+=\\-]{20,}+", re.ASCII)
# The armour line alone is how people write about keys; a key has a body.
_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY|PuTTY-User-Key-File-\d)(?:(?!END ).){0,200}?([A-Za-z0-9+/]{20,80})", re.DOTALL
)
# The last part of such an address is all that a sender needs.
_WEBHOOK = (
    r"(?i)(?:/(?:incoming)?(?:web)?hooks?/(?:catch/\d+/)?|hooks\.slack\.com/(?:workflows|triggers)/|/with/key/"
    r"|hc-ping\.com/)([\w/-]{20,200})"
)

# A counted repeat would swell RE2's automaton, and it has no lookbehind.
TOKEN_SIGN = re.sub(r"\(\?<!.*?\)", "", re.sub(r"\{[\d,]+\}", "+", "|".join(_STARTS)))
PRIVATE_KEY_SIGN = r"PRIVATE KEY|PuTTY-User"
WEBHOOK_SIGN = r"(?i)hooks?[/.]|/with/key/|hc-ping"


def tokens(text: str) -> Iterator[tuple[int, str]]:
    for word in _LONG_WORD.finditer(text):
        for token in re.finditer(_TOKEN, word[0], re.ASCII):
            index = (token.lastindex or 1) - 1
            if not is_placeholder(token[0]) and _is_token(index, token[0]):
                yield word.start(), _KINDS[index]


def private_keys(text: str) -> Iterator[tuple[int, str]]:
    for key in _PRIVATE_KEY.finditer(text):
        if is_generated(key[1]) or key[1].startswith(("MII", "b3Blbn")):
            yield key.start(), "private key"


def webhooks(text: str) -> Iterator[tuple[int, str]]:
    for address in re.finditer(r"https://\S+", text):
        hook = re.search(_WEBHOOK, address[0])
        if hook and any(
            len(part) >= 20 and is_generated(part) and not is_placeholder(part) for part in hook[1].split("/")
        ):
            yield address.start(), "webhook"


def _is_token(index: int, word: str) -> bool:
    if index >= len(_DETECTED):
        return any(map(str.isdigit, word[4:])) or not (word[4:].islower() or word[4:].isupper())
    return any(pattern.match(word.rstrip(".")) for pattern in _detector(_DETECTED[index][2]).denylist)


@cache
def _detector(name: str) -> Any:
    """Only its patterns are used: they read no global setting and verify nothing online."""
    module, detector = name.split(".")
    return getattr(import_module(f"detect_secrets.plugins.{module}"), detector)()
