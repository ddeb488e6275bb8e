"""The English that comparing two memories needs. A word that is in no list counts as meaningful, which is safe."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


def _phrases(text: str) -> list[str]:
    return [" ".join(group) for group in _groups(text)]


FILLER = _words(
    """a an the is are be been being do does we our us you your it its that this these those there which who of 's
    please also really actually simply basically very quite so currently now indeed itself themselves"""
)
PREAMBLES = _words("remember ensure fyi btw and additionally furthermore moreover")
"""Filler at the start of a sentence only."""
HEADINGS = _words("note important rule tip reminder")
"""Filler at the start of a sentence, before a colon or "that"."""
FORCE = _words("always must should shall")
"""Emphasis that a rule has whether or not it is spelled out."""
NEGATIONS = _words(
    "not no never avoid nor neither none nothing nobody nowhere nicht nie kein keine jamais nunca не 不 别 勿 没"
)
PREPOSITIONS = _words(
    "in on at for to from by with into onto as via through across along about around near inside within off up down out"
)
EXCHANGEABLE = (_words("in on at inside"), _words("with using"))
"""Prepositions that writers exchange without meaning anything by it."""
WHEREABOUTS = _words("in on at inside across along through")
"""In a scene, these all say where it is."""
COLORS = _words("red orange yellow green blue purple pink brown black white gray grey")
PARTICLES = _words("on off up down out back")
CONDITIONS = _words("if unless when whenever while until except excluding only but however although though otherwise")
LIMITS = CONDITIONS | _words(
    """without where before after during since once then first last next or either all some any most many few several
    each every both other another more less fewer least over under above below between against per up down off out
    sometimes usually often rarely seldom hardly almost mostly partly maybe perhaps probably possibly optionally
    temporarily initially formerly previously longer again yet can may might could would than too even just allegedly"""
)
"""Words that state a condition, an exception, a quantity, an order or a doubt."""
DEGREE = _words("deep deeply excessive excessively heavy heavily needless unnecessary extra much")
"""Said of a thing that is being avoided, these describe its fault and do not narrow the rule."""
CHOOSING = _words(
    "prefer favor favour choose chose chosen choosing pick picked select selected adopt adopted use using"
)
REASONS = _phrases(
    """because, so that, due to, since it, since they, as it, as they, to keep, to ensure, to improve,
    to simplify, for readability, for clarity, for consistency, for speed, for safety, for simplicity, for security,
    for performance, for better, for faster, for easier"""
)
REJECTIONS = _phrases("instead of, rather than, to avoid, to reduce, to prevent, to minimize, to minimise")
PHRASES = {
    "make sure to": "ensure",
    "make sure": "ensure",
    "be sure to": "ensure",
    "remember to": "remember",
    "do not forget to": "remember",
    "it is important to": "ensure",
    "you need to": "you must",
    "you have to": "you must",
    "a few": "several",
    "no one": "nobody",
    "up to": "at most",
    "by hand": "manually",
    "every hour": "hourly",
    "every day": "daily",
    "every night": "nightly",
    "every week": "weekly",
    "every month": "monthly",
    "every year": "yearly",
    "known as": "called",
    "sign in": "log in",
    "sign out": "log out",
    "not always": "sometimes",
    "no longer": "not",
    "in order to": "to",
    "of course": "indeed",
    "in fact": "indeed",
    "decided to use": "chose",
    "decided on": "chose",
    "went with": "chose",
    "opted for": "chose",
    "settled on": "chose",
    "make use of": "use",
    "prior to": "before",
    "as well as": "and",
    "a lot of": "many",
    "lots of": "many",
    "able to": "can",
    "per cent": "percent",
    "e mail": "email",
    "pull request": "PR",
    "pull requests": "PRs",
}
PHRASES |= {
    f"{opening} ,": "fyi"
    for opening in _phrases("in addition, by the way, for the record, as a reminder, to be clear, to repeat")
}
SYNONYMS = _groups(
    """use prefer favor favour choose pick select adopt utilize utilise employ, not no never, every each,
    was were, have has, may might, begin start, end finish, need require, big large huge, small little tiny,
    fast quick rapid, quickly rapidly, buy purchase, show display, allow permit, forbid prohibit ban disallow,
    run execute, create establish, store keep, try attempt, help assist, say state, fix repair, check verify,
    about approximately roughly, near beside, toward towards, among amongst, while whilst, when whenever, via through,
    directory folder dir, repository repo, configuration config, documentation doc, application app,
    environment env, production prod, dependency dep, parameter param, argument arg, specification spec, maximum max,
    photo photograph, phone telephone, bicycle bike, child kid,
    person people, someone somebody, everyone everybody, enough sufficient, happen occur,
    second sec, minute min, hour hr, millisecond ms, percent %, and &, gray grey, center centre, license licence,
    defense defence, meter metre, theater theatre, analyze analyse, artifact artefact"""
)
SHORT_FORMS = _groups(
    """database db, kubernetes k8s, doctor dr, professor prof, captain capt, versus vs, february feb, august aug,
    september sep sept, october oct, november nov, december dec"""
)
"""The synonyms that hold for capitalised words too."""
DOTTED = _words("Mr Mrs Ms Dr Prof Capt St Jan Feb Mar Apr Aug Sep Sept Oct Nov Dec vs approx")
TITLES = _words("mr ms dr doctor prof professor capt captain sir president")
"""Not "Mrs" or "Lady", which may name the wife of the person that the bare name means."""
CALENDAR = _words(
    """monday tuesday wednesday thursday friday saturday sunday
    january february march april may june july august september october november december"""
)
UNREAL = _words(
    """possible potential probable apparent suspect false fake mock dummy sham imaginary hypothetical theoretical
    virtual former future partial half near dry test trial practice sample draft toy model dream vision simulation"""
)
"""Said of a thing, these leave open whether it is one: "a possible leak", "a mock outage"."""
WORDING = _words("spell spelled spelt spelling word words term terms name named call called say abbreviate capitalize")
"""Words that show a statement to be about words."""
UNCHANGING_VERBS = _words("run set reset put cut read split shut hit")
IRREGULAR = _groups(
    """begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
    choose chose chosen, come came, die died dies dying, draw drew drawn, drive drove driven, eat ate eaten,
    fall fell fallen, find found, forbid forbade forbidden,
    fly flew flown, freeze froze frozen, get got, give gave given, go went gone goes going,
    grow grew grown, hide hid hidden, hold held, keep kept, know knew known, lead led, lie lying lies, lose lost,
    make made, man men, meet met, pay paid, ride rode ridden, rise rose risen, run ran, say said, see saw seen,
    sell sold, send sent, show shown, sit sat, speak spoke spoken, spend spent, stand stood, take took taken, tell told,
    think thought, throw threw thrown, use used uses using, win won, woman women, write wrote written"""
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
UNITS = _words(
    "millisecond second minute hour day week month year s m h d byte kb mb gb tb percent hundred thousand million"
)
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
OPENERS = _words("in on at for if unless when whenever while until before after during with without to because")
"""Words that start a clause which may stand before or after the main one."""
GENERAL = (
    CONDITIONS
    | CHOOSING
    | _words("we our i you team all any every each can may will need needed required allowed decided agreed")
)
"""Words that show a statement to be a rule or a decision, and not the report of one event."""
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
