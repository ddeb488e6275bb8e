"""The words by which people name a credential."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import re2


class Kind(Enum):
    PASSWORD = auto()
    SECRET = auto()
    """A key or token that can be nothing but a credential."""
    KEY = auto()
    """One that may be a mere identifier."""
    PIN = auto()
    RECOVERY = auto()


@dataclass(frozen=True)
class Name:
    kind: Kind
    noun: str
    start: int
    before: str
    """The nearest part of its line."""
    suffix: str
    """The rest of an identifier, as in `PASSWORD_STAGING`."""
    after: str

    @property
    def is_vague(self) -> bool:
        """Alone, such a word mostly means something else."""
        return self.noun.lower() in _VAGUE and not self.before[-1:].isalnum() and not self.before.endswith("_")


PASSWORD_WORDS = (
    r"pass[ -]?(?:word|phrase)|pass(?:wd|code|wort|ord(?:et)?)|kennwort|wachtwoord|l[öo]senord(?:et)?|adgangskode"
    r"|mot de passe|contrase[ñn]a|senha|palavra-passe|parola|has[łl]o|heslo|jelsz[óo]|lozinka|[şs]ifre(?:si)?"
    r"|salasana|kata sandi|mật khẩu|пароль|κωδικός|סיסמה|كلمة (?:المرور|السر)|رمز عبور|पासवर्ड|รหัสผ่าน"
    r"|密码|密碼|口令|パスワード|비밀번호|암호"
)
REACH = 80
"""How far from a name, in characters, its value may start."""

_SHORT_PASSWORD = r"pass|pwd?|pswd|psk|mdp|clave|(?:pre-?shared|wi-?fi|wlan|wpa2?)[ _-]?key"
_KEY = (
    r"secret|token|key|credential|auth|sig|appid|sess(?:ion)?id|session|seed|pepper"
    r"|schlüssel|clé|jeton|chave|ключ|токен|密钥|秘钥|密鑰|令牌|キー|トークン|토큰"
)
_PIN = (
    r"pin(?:[ -]?(?:code|number))?|пин-код|暗証番号"
    r"|(?:door|gate|alarm|access|unlock|entry|safe|lock|lockbox|keypad) (?:code|combination)"
)
_RECOVERY = r"(?:seed|recovery) (?:phrase|words)|mnemonic|(?:recovery|backup) codes?"
_VAGUE = {"pass", "clave", "parola", "auth", "sig", "session"}
_NOUNS = rf"(?i:{PASSWORD_WORDS}|{_RECOVERY}|{_SHORT_PASSWORD}|{_KEY}|{_PIN})"
SIGN = rf"{_NOUNS}(?:[^a-zа-я]|$|s\W?:)"
NOUN = re2.compile(_NOUNS)
_MORE_OF_THE_WORD = re.compile(r"(?!s\W?:)[a-zа-я]")
_BLOB = re.compile(r"(?=(?:\D*\d){2}|(?:.*?[A-Z]{2}){3})[A-Za-z0-9+]{32}")
_SUFFIX = re.compile(r"s|(?:[_-][A-Za-z0-9]{1,20}|[A-Z][a-z]{1,20}){0,3}\d{0,2}")
_WORD_BREAK = r"(?<![A-Za-z])$|(?i:api|app|access|auth|secret|private|client|db|root|admin|bind|require|store|key|ssh)$"
_CREDENTIAL_QUALIFIER = (
    r"(?i)(?:api|access|auth|secret|private|signing|encryption|master|licen[sc]e|admin|bot|deploy|refresh|bearer"
    r"|subscription|client|webhook|shared|jwt)[ _-]?$"
)
_HARMLESS_QUALIFIER = (
    r"(?i)(?:pub(?:lic|lickey|lishable)?|primary|foreign|cache|sort|partition|idempotency|row|object|s3|host|site|gpg"
    r"|pgp|recv|page|next|continuation|sync|cursor|project|issue|dedup\w*|routing|lookup|unique|kms|existing"
    r"|correlation)[ _-]?$"
)
# `PASSWORD_FILE` and `tokenType` name something about the credential.
_ATTRIBUTE = (
    r"(?i)file|path|dir|name|ids?\b|len|min|max|ttl|url|uri|hash|policy|field|ref|type|alg|expir|reset|label|error"
    r"|regex|pattern|env|arn|stdin|command|cmd|header|prefix|version|encod|count|size|time|finger|manager|store|rule"
    r"|hint|digest|provider|strength|valid|selector|input"
)


def names(text: str) -> Iterator[Name]:
    for noun in NOUN.finditer(text):
        start, end = noun.span()
        if _MORE_OF_THE_WORD.match(text, end):
            continue
        word, before = text[start:end], text[max(0, start - REACH) : start].rpartition("\n")[2]
        if not _BLOB.fullmatch(before[-32:]) and (kind := _kind(before[-16:], word)):
            suffix = rest[0] if word.isascii() and (rest := _SUFFIX.match(text, end)) else ""
            if not (suffix and (kind is Kind.PIN or re.search(_ATTRIBUTE, suffix))):
                yield Name(kind, word, start, before, suffix, text[end + len(suffix) : end + 5 * REACH])


@lru_cache(maxsize=1024)
def _kind(before: str, noun: str) -> Kind | None:
    if re.fullmatch(PASSWORD_WORDS, noun, re.IGNORECASE):
        return Kind.PASSWORD
    starts_word = re.search(_WORD_BREAK, before) or (noun[0].isupper() and before[-1].islower())
    if not starts_word and noun.isascii():
        return None
    for kind, pattern in ((Kind.PASSWORD, _SHORT_PASSWORD), (Kind.PIN, _PIN), (Kind.RECOVERY, _RECOVERY)):
        if re.fullmatch(pattern, noun, re.IGNORECASE):
            return kind
    if re.search(_HARMLESS_QUALIFIER, before):
        return None
    is_compound_secret = noun.lower() == "secret" and re.search(r"\w$", before)
    return Kind.SECRET if is_compound_secret or re.search(_CREDENTIAL_QUALIFIER, before) else Kind.KEY
