"""The English that comparing two memories needs. A word that is in no list counts as meaningful, which is safe."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


def _phrases(text: str) -> list[str]:
    return [" ".join(group) for group in _groups(text)]


FILLER = _words(
    """a an the is are be been being do does we our us you your it its that this these those there which who of 's
    also really actually simply basically very quite so currently now itself themselves"""
)
"""Words that say nothing of the subject. They play no part in a conflict, but most keep two texts from merging."""
HEADINGS = _words("note important reminder remember fyi")
"""Idle at the start of a sentence, before a comma or a colon."""
FORCE = _words("always must should shall")
"""Emphasis that a rule has whether or not it is spelled out."""
NEGATIONS = _words(
    """not no never no-longer avoid nor neither none nothing nobody nowhere
    nicht nie kein keine jamais nunca не 不 别 勿 没"""
)
PREPOSITIONS = _words(
    "in on at for to from by with into onto as via through across along about around near inside within using"
)
CONDITIONS = _words("if unless when whenever while until except excluding only but however although though otherwise")
LIMITS = CONDITIONS | _words(
    """without where before after during since once then first last next or either all some any most many few several
    each every both other another more less fewer least over under above below between against per up down off out
    sometimes usually often rarely seldom hardly almost mostly partly maybe perhaps probably possibly optionally
    temporarily initially formerly previously longer again yet can may might could would than too even just"""
)
"""Words that state a condition, an exception, a quantity, an order or a doubt."""
RESERVATIONS = CONDITIONS | _words(
    ", ; : ( and where once before after during provided assuming now currently yet today this"
)
"""What shows that a reason does more than explain."""
DEGREE = _words("deep excessive heavy needless unnecessary")
"""Said of a thing that is to be reduced, these describe its fault."""
PREFERRING = _words("prefer favor favour choose chose chosen choosing pick picked select selected adopt adopted")
"""After these, "over" turns something down. In "use gRPC over TLS" it does not."""
REASONS = _phrases("because, since it, since they")
CONTRASTS = {
    "instead of": "not",
    "rather than": "not",
    "to avoid": "without",
    "to reduce": "less",
    "to minimize": "less",
    "to minimise": "less",
}
LEANINGS = frozenset((("use", "less"), ("use", "without"), ("prefer", "over"), ("prefer", "not")))
"""A verb and a contrast that together advise one thing against another."""
PREAMBLES = _phrases("please, make sure to, be sure to, remember to, do not forget to, it is important to")
PHRASES = {
    "you need to": "you must",
    "you have to": "you must",
    "no one": "nobody",
    "up to": "at most",
    "by hand": "manually",
    "every hour": "hourly",
    "every day": "daily",
    "every night": "nightly",
    "every week": "weekly",
    "every month": "monthly",
    "every year": "yearly",
    "sign in": "log in",
    "sign out": "log out",
    "not always": "sometimes",
    "no longer": "no-longer",
    "as long as": "if",
    "in order to": "to",
    "decided to use": "chose",
    "went with": "chose",
    "opted for": "chose",
    "prior to": "before",
    "per cent": "percent",
    "e mail": "email",
    "back end": "backend",
    "front end": "frontend",
    "set up the": "setup the",
    "pull request": "PR",
    "pull requests": "PRs",
}
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = [[name, name[:3]] for name in _words("january february august september october november december")]
"""With the abbreviations that are not also words."""
EXCHANGEABLE = [
    frozenset(group)
    for group in MONTHS
    + _groups("every each, via through, with using, need require, needs requires, chose picked, maximum max")
]
SHORT_FORMS = frozenset(map(frozenset, _groups("repository repo, documentation docs, configuration config")))
SYNONYMS = MONTHS + _groups(
    """use using prefer favor favour choose pick select adopt, not no never no-longer, every each, was were, have has,
    may might, begin start, end finish, need require, big large, fast quick, allow permit, forbid prohibit ban disallow,
    run execute, store keep, check verify, when whenever, via through, directory folder dir, repository repo,
    configuration config, documentation doc, application app, environment env, production prod, database db,
    kubernetes k8s, maximum max, and &, gray grey"""
)
"""Too close to contradict each other, though not close enough to merge."""
DOTTED = _words("Mr Mrs Ms Dr St Jan Feb Mar Apr Aug Sep Sept Oct Nov Dec vs approx")
"""The stop after these ends no sentence."""
WORDING = _words("spell spelled spelt spelling word words term terms called say label abbreviate capitalize")
"""Words that show a statement to be about words."""
IRREGULAR = _groups(
    """begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, choose chose chosen,
    find found, forbid forbade forbidden, freeze froze frozen, get got, give gave given, go went gone goes going,
    hide hid hidden, hold held, keep kept, know knew known, lead led, lose lost, make made, pay paid, run ran, say said,
    see saw seen, sell sold, send sent, show shown, take took taken, tell told, throw threw thrown, use used uses using,
    write wrote written"""
)
NUMBERS = {
    word: str(value)
    for words, values in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety", range(20, 100, 10)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
NUMBERS |= {
    f"{tens}-{unit}": str(int(value) + int(digit))
    for tens, value in NUMBERS.items()
    for unit, digit in NUMBERS.items()
    if int(value) >= 20 and 0 < int(digit) < 10
}
PERIODS = _words("second minute hour day week month year")
OPPOSITES = _groups(
    """before after, above below, over under, more less, more fewer, most least, first last, on off, up down,
    inside outside, with without, all some, minimum maximum, min max, early late, always sometimes, always rarely,
    must may, enable disable, allow deny, allow forbid, allow block, allow reject, accept reject, include exclude,
    add remove, store delete, store discard, store remove, open close, start stop, increase decrease, raise lower,
    rise fall, show hide, pass fail, succeed fail, win lose, need optional, mandatory optional, public private,
    internal external, local remote, static dynamic, strict lenient, eager lazy, explicit implicit, absolute relative,
    ascending descending, uppercase lowercase, singular plural, single double, manual automatic, manually automatically,
    sync async, synchronous asynchronous, synchronously asynchronously, parallel sequential, temporary permanent,
    online offline, supported deprecated, true false, right wrong, correct wrong, good bad, good evil, better worse,
    best worst, big small, long short, high low, fast slow, new old, young old, easy hard, easy difficult,
    simple complex, cheap expensive, safe dangerous, strong weak, full empty, same different, present absent,
    alive dead, guilty innocent, rich poor, hot cold, light dark, light heavy, happy sad, love hate, friend enemy,
    positive negative, common rare, real fake, clean dirty, wet dry, loud quiet, thick thin, ill healthy"""
)
NEGATING_PREFIXES = ("un", "non", "in", "im", "ir", "il", "dis")
ALTERNATIVES = _groups(
    """monday tuesday wednesday thursday friday saturday sunday, hourly daily nightly weekly monthly quarterly yearly,
    tab space, merge rebase squash, red green blue brown black white gray yellow, north south east west,
    first second third, mother sister daughter wife aunt, father brother son husband uncle, past present future"""
)
"""Sets of plain words of which a statement picks one."""
OPENERS = _words("in on at for if unless when whenever while until before after during")
"""Words that start a clause which may stand before or after the main one."""
LABELS = _words("step chapter phase stage part scene book act level tier issue ticket sprint section error status code")
"""A number after one of these says which thing is meant, and not how much of it there is."""
MEANS = _words(
    """run host store write build deploy live listen serve manage format indent lint test send go target default base
    hash sign encrypt cache track name set own born take release ship publish"""
)
"""Verbs after which a text names its one tool or place: "runs on", "is written in"."""
RULING = _words(
    "enable disable allow deny forbid block accept reject include exclude increase decrease raise lower add remove"
)
ATTRIBUTES = _words(
    """branch format language database manager runner level name region default framework library tool style mode engine
    backend provider encoding convention strategy policy owner formatter linter shell editor theme tense"""
)
"""Nouns that have one value at a time: "the default branch is main"."""
MEASURING = _words("have hold contain last take allow use set get keep run expire limit size")
"""Verbs that tie a subject to its number, and say little else."""
