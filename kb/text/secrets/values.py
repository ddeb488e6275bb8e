"""Judges a value: does it stand for a secret, describe one, or look like one?"""

import re
from itertools import pairwise

from kb.text.secrets.names import PASSWORD_WORDS

VALUE = (
    r"""(?:\*\*|__)?(?:\\?(?P<quote>["'`“‘„«「])(?P<quoted>[^\n"'`“”‘’»」]{1,256}?)\\?["'`“”’»」]"""
    r"""|(?P<bare>(?:(?![;&,]\w[\w ]{0,30}=|</|\\n|[\s"'`|])[!-\u04ff€•…]){1,256}+))"""
)
"""A quoted text, or one word in a European script: Chinese, Japanese and Korean run on after it with no space."""

_PLACEHOLDER = (
    r"(?i)\.\.\.|…|\*\*\*|•|x{4}|0{12}|example|placeholder|redacted|change[_ -]?(?:me|it|this)|replace[_ -]?(?:me|with)"
    r"|(?<![a-z])(?:your|dummy|fake|mock|sample|here|todo|tbd|insert|votre|dein)(?![a-z0-9])|^your"
)
_SUBSTITUTION = (
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*\d?|\d|env:\w+|2[aby]\$.*|(?:argon2\w*|\d)\$.*)(?:[./-].*)?$|%\w+%?$"
    r"|[<{\[(~/\\]|[@:!*&#][A-Za-z_.]+$|.*?(?:\$[{(]|[#%{]\{|%\(|<\w[\w -]*>|\{\w*\})|__\w+__$|@\w+@$"
)
_STOCK = (
    r"(?i)(?:(?:my|the|an?|some|db|test|super|top|new|old|user|valid|invalid|wrong|secure|strong|dev|app)[_ -]?){0,3}"
    rf"(?:(?:pass|pwd?|secret|token|key|test|{PASSWORD_WORDS})[_-]?){{1,2}}"
    r"|(?:my|test|valid|wrong|new|old|secure)pass(?:word)?(?:123)?!?"
    r"|(?:[a-z]+[_-])+(?:pass(?:word)?|pwd|secret|token|key)"
    r"|root|admin|guest|postgres|mysql|foo|bar|foobar|x-oauth-basic|user(?:name)?|.{1,3}"
)
_CODE = "|".join(
    (
        r"(?!.*(?:[)\]]\w|;\w))[A-Za-z_][\w.:&>?!-]*(?:[(\[<]$|\([^\d]|[\[<][A-Za-z]|[(\[]\d*(?:[,)\]]|$))",  # a call
        r"[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[\w-]+)*(?:[?!]?\.|->|::)[A-Za-z_]+[!?]?$",  # an attribute
        r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|--?[a-z]",  # a constant or a flag
        r"[\w+]+://|(?:arn|vault|env|file|op):|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}$",  # an address
        r"\.{1,2}/|[A-Za-z]:\\|(?:[a-z][a-z0-9_.-]*/)+[a-z][a-z0-9_.#-]*/?$|(?:[a-z][a-z_.-]*/){2}",  # a path
        r"\.[a-z][\w.]*$|[\w./-]+\.(?:[a-z]{2,4}|p12)$",  # a file
    )
)
# A variable or a class that is named after a credential, a name of many words, or an option with its setting.
_IDENTIFIER = (
    r"[\w.]*(?:[a-z\d](?:Key|Token|Secret|Password)(?:[A-Z][a-z]+)*|_(?:key|token|secret|password)(?:_v?\d)?)"
    r"|[a-z]+(?:Pwd|Password|_password)\d|[a-z]{2,}\d?(?:_[a-z]+\d{0,2}){2,}|[a-z][A-Za-z_]+=\w+|\W*\w+://.*"
)
# Terms whose digits are part of their names.
_TERM = (
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:argon2|pbkdf2|(?:hmac)?sha-?\d+|md5|ed25519|poly1305|blake[23]"
    r"|(?:aes|rsa|utf|base|tls|pkcs|fips|iso|rfc|nist|ntlmv|ipv|http|wpa|x|[hrep]s|u?int|(?:n?var)?char|chacha)[-#]?\d+"
    r"|oauth\d|auth0|saml2|fido2|u2f|2fa|1password|k8s|i18n|e2e|ec2|s3|log4j|(?:office|m|o)365|(?:uuid)?v\d+|sqlite3"
    r"|psycopg2|boto3|python\d|win(?:dows)?\d+|(?:min|max)\W?\d+)(?=[^a-z0-9]|id\b|[a-z]\b|$)"
)
# An amount, a date, a version, a ticket or a numbered resource.
_FIGURE = (
    r"\d+(?:[+%]|[.:/-]\d+)*\+?-?(?i:[a-z]{1,2}|(?:char|digit|bit|byte|day|hour|min|sec|word|month|year|week)[a-z-]*)?"
    r"|[A-Z]{2,10}-\d+(?:-\d+)?|#\d+|\d{4}-\d\d-\d\dT.*|\d{1,4}-[^\W\d]+|[a-z]+(?:-[a-z]+)+-\d|[a-z]+-\d+(?:-[a-z]+)+"
    r"|[\w-]+[=<>~]=[\d.]+"
)
# Participles, adjectives and abstract nouns, by their endings in the commonest European languages.
_DESCRIPTIVE = (
    r"(?i).*(?:ed|ing|ly|[ai]ble|ive|al|ory|ary|less|[ae]nt|ous|ic|ful|[ts]ion|ity|ness|where|case|text|only|free|safe"
    r"|lich|isch|ig|iert|elt|oire|[ai]d[oa]|ori[oa]|at[oa]|plicht|proof|forward|specific|use|side|time)"
    r"|(?:un|non|auto|self|per-|see-|not-).*"
)
# What is said of a password, or of where it is kept, in a word.
_REMARK = (
    r"(?i).*(?:vault|keychain|keyring|manager|crypt|hash|warden|keepass|lastpass|generated).*"
    r"|required|optional|(?:en|dis)abled|undefined|unset|unknown|masked|filtered|omitted|removed|sensitive|missing"
    r"|true|false|null|none|empty|blank|string!?|boolean|number|integer|varchar|object|bytes|secretstr|default|random"
    r"|hidden|forgotten|given|chosen|known|shown|written|stolen|broken|secure|insecure|strong|weak|wrong|incorrect"
    r"|valid|invalid|same|reset|private|public|unique|simple|complex|short|long|below|above|prompt|input|value|stdin"
    r"|field|inherit|include|omit|write|read|never|always|ask|later|dashlane|doppler|okta|ldap|kerberos|obsolete"
    r"|geheim|leer|requis|vide|pflicht(?:feld)?|whatever|anything|nothing|email|login|config|args|credentials?|creds"
    r"|data|options|policy"
)
_GRAMMAR = (
    r"(?i)\b(?:is|are|be|was|must|should|can|cannot|not|no|do|does|has|have|to|in|on|at|by|of|for|from|with|and|or|as"
    r"|if|an?|the|see|ask|via|per|use|enter|same|any|only|never|none|least|too|min|max|characters?|chars"
    r"|every|each|you|we|they|it|after|before|inside|under|over|into|when|what|that|this|but|more|very|then|once)\b"
)
_PRONOUNCEABLE = r"(?i)(?![a-f]+$)[^aeiouy]{0,3}(?:[aeiouy]{1,3}[^aeiouy]{0,4})+"
_CAPITAL_THEN_SMALL = ((False, True), (False, False))
_WELL_KNOWN = r"(?i)letmein|iloveyou|qwert[yz]\w*|azerty\w*|asdf\w*|opensesame|swordfish"
_SHORTEST_PASSWORD = 6
_LONGEST_WORD = 15


def value_of(match: re.Match[str]) -> str:
    """What `VALUE` matched, less the punctuation and emphasis around it."""
    return match["quoted"] or match["bare"].rstrip(".,;:)]}*_?\\").removeprefix("_")


def is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value))


def is_stand_in(value: str) -> bool:
    """A placeholder, a variable, or a word that manuals use in place of a password."""
    return bool(re.fullmatch(_STOCK, value) or re.match(_SUBSTITUTION, value) or is_placeholder(value))


def is_sample(value: str) -> bool:
    """What tests and tutorials type. It counts only where it is plainly given as the password."""
    return bool(re.fullmatch(r"(?i)[a-z]*(?:password|test|secret|pass)[@_!]?(?:1|12|123|1234|456)!?", value))


def is_literal(value: str) -> bool:
    """Enough where only a password can stand, as after `PASSWORD=`."""
    if is_stand_in(value) or re.match(_CODE, value):
        return False
    if " " in value:
        return is_phrase(value)
    if is_mixed(value) or value.isdigit():
        return True
    names_a_credential = re.search(r"(?i)(?:pass(?:word|wd)?|pwd?|secret|token|key)\d?$|^password[_.A-Z-]", value)
    is_remark = names_a_credential or re.fullmatch(_REMARK, value) or _is_term(value)
    return value.isascii() and bool(re.search(r"[A-Za-z]{2}", value)) and not is_remark


def is_phrase(value: str) -> bool:
    """Words that are not a sentence about a password, as a form's label or an error message is."""
    words = re.split(r"[ -]", value)
    return (
        value.isascii()
        and not re.search(rf"(?i){PASSWORD_WORDS}|secret|token|[,:(){{}}+=$]|\.$|^ | $", value)
        and len(re.findall(_GRAMMAR, value)) * 5 <= len(words)
        and sum(map(describes, words)) * 3 <= len(words)
        and not _is_term(value)
    )


def is_string_of_nouns(words: str) -> bool:
    """No word is inflected or joins others, as in a passphrase drawn from a list."""
    return not re.search(rf"{_GRAMMAR}|[^s]s\b", words) and not any(map(describes, words.split()))


def describes(word: str) -> bool:
    return bool(re.fullmatch(_DESCRIPTIVE, word) or re.fullmatch(_REMARK, word))


def is_made_up_word(value: str, shortest: int) -> bool:
    """Letters, perhaps hyphenated, that do not read as a description: enough when nothing else follows a label."""
    if re.fullmatch(_WELL_KNOWN, value):
        return True
    is_word = re.fullmatch(r"[A-Za-z][a-z]+|[a-z]+(?:-[a-z]+){2,}|(?:[A-Z][a-z]+){3,}", value)
    if not is_word or len(value) < shortest or not is_literal(value):
        return False
    return is_phrase(value) if "-" in value else len(value) > _LONGEST_WORD or not describes(value)


def is_mixed(value: str) -> bool:
    """Letters with digits or symbols, in no term, figure or piece of code: enough after "the password is"."""
    if len(value) < _SHORTEST_PASSWORD or " " in value or not any(map(str.isalpha, value)):
        return False
    if is_stand_in(value) or re.match(_CODE, value):
        return False
    if _is_identifier(value):
        return False
    rest = re.sub(_TERM, "", value)
    has_marks = re.search(r"\d|[A-Za-z][!@#$%^&*][A-Za-z!@#$%^&*]|[a-z][A-Z][a-z]+!$", rest)
    return bool(has_marks or is_generated(rest)) and not re.fullmatch(_FIGURE, value)


def is_unmistakable(value: str) -> bool:
    """Like no name of a product or class: enough anywhere in a sentence about a password."""
    if (
        len(value) < 7
        or not re.fullmatch(r"[A-Za-z0-9][\w!@#$%^&*-]*", value)
        or is_sample(value)
        or not is_mixed(value)
    ):
        return False
    rest = re.sub(_TERM, "", value)
    has_both_cases = rest.lower() != rest != rest.upper()
    marks = r"[!@#$%^&*].*\d|\d.*[!@#$%^&*]|[A-Z][a-z]+123"
    return bool(re.search(marks, rest) or (has_both_cases and re.search(r"[A-Za-z]\d+[a-z]|\d[A-Za-z]+\d", rest)))


def is_generated(value: str) -> bool:
    """Drawn at random, to judge by its letters or by how often it switches between digits and cases."""
    classes = [(char.isdigit(), char.isupper()) for char in value[:256] if char.isalnum()]
    if len(classes) < 12 or not value.isascii():
        return False
    # Words are rich in vowels, and poor in the letters that score most in word games.
    letters = re.sub(r"[^a-z]", "", max(re.split(r"[\W_]", value[:256].lower()), key=len))
    vowels, rare = (sum(map(letters.count, group)) for group in ("aeiou", "jkqvwxz"))
    if len(letters) >= 12 and rare >= 3 and vowels < rare + len(letters) / 10:
        return True
    switches = sum(before != after and (before, after) != _CAPITAL_THEN_SMALL for before, after in pairwise(classes))
    runs = re.findall(r"[A-Z]?[a-z]{3,12}|[A-Z]{4,12}", value[:256])
    in_words = sum(len(run) for run in runs if re.fullmatch(_PRONOUNCEABLE, run))
    return switches >= len(classes) * (0.12 + 0.25 * in_words / len(classes)) and in_words < 0.7 * len(classes)


def is_key(value: str) -> bool:
    """Long and generated: enough after a name such as `KEY`, which many harmless things have."""
    value = value.removeprefix("base64:")
    is_one_run = re.fullmatch(r"(?!0x\w{40}$|sha\d+-)[\w.~+/=%!@#$^&*-]{16,}|\w+:[\w-]{20,}", value)
    has_long_part = re.search(r"[A-Za-z0-9]{10}|(?:[A-Z0-9]{4,6}-){3}", value)
    is_code = _is_identifier(value) or (re.match(_CODE, value) and not re.search(r"[A-Za-z0-9]{16}", value))
    return bool(is_one_run and has_long_part and not is_code and not is_placeholder(value) and is_generated(value))


def _is_identifier(value: str) -> bool:
    """Digits that stand for letters, as in "Sup3rSecret", mark a password."""
    return bool(re.fullmatch(_IDENTIFIER, value)) and not re.search(r"[A-Za-z][01345][a-z]", re.sub(_TERM, "", value))


def _is_term(value: str) -> bool:
    return bool(re.search(_TERM, value) or re.fullmatch(_FIGURE, value))
