"""The memories that match what the user asks for."""

from collections.abc import Sequence

from kb.model.types import RULE_TYPES
from kb.recall import gate
from kb.recall.candidates import Candidate, best_first
from kb.recall.follow_ups import queries_for
from kb.recall.search import priors_of
from kb.recall.situation import Situation
from kb.recall.task import BOOST_FACTORS
from kb.store.entry import Entry
from kb.workspace import Workspace
from kb.workspace.filters import Filter

_SEARCH_DEPTH = 30
_VERIFIED_WHILE_REFINING = 12
_RULES_BY_SIMILARITY = 5
_LINKING_HITS = 3
_LINK_SHARE = 0.7


def for_task(workspace: Workspace, situation: Situation, accept: Filter, near_misses: bool) -> list[Candidate]:
    task = situation.task
    index = workspace.engine().ready()
    rules = [entry for ns in workspace.namespaces.values() for entry in list(ns.catalog.rules) if accept(entry)]
    factors = BOOST_FACTORS.get(task.intent, {})
    found: dict[Entry, Candidate] = {}
    for query in queries_for(situation):
        matches = index.search(query, _SEARCH_DEPTH, accept, favoured=rules)
        if not (index.models and index.models.encoder.reads(query)):
            similarities: Sequence[float | None] = [None] * len(matches)
        elif index.waiting:
            # Static vectors cannot tell a weak match from none, so the encoder looks at the best few now.
            best_rules = [match for match in matches if match.key.type in RULE_TYPES][:_RULES_BY_SIMILARITY]
            matches = list({id(m): m for m in [*matches[:_VERIFIED_WHILE_REFINING], *best_rules]}.values())
            similarities = index.similarities(query, matches)
        else:
            similarities = [match.signal("similarity") for match in matches]
        evidence = [
            gate.Evidence(match.score, similarity, match.signal("keywords"), match.key.type in RULE_TYPES)
            for match, similarity in zip(matches, similarities, strict=True)
        ]
        taken = {True: 0, False: 0}
        for match, seen, objection in zip(matches, evidence, gate.objections(evidence, index.passages), strict=True):
            taken[seen.is_rule] += not objection
            if not objection and taken[seen.is_rule] > (_RULES_BY_SIMILARITY if seen.is_rule else _SEARCH_DEPTH):
                objection = "enough others match better"
            earlier = found.get(match.key)
            if (objection and (earlier or not near_misses)) or (earlier and earlier.eligible):
                continue
            added = priors_of(workspace, match.key, factors.get(match.key.type, 1))
            found[match.key] = Candidate(match.key, objection or "it matches the task", added, match, not objection)
    _lift_related(workspace, found, accept)
    return list(found.values())


def _lift_related(workspace: Workspace, found: dict[Entry, Candidate], accept: Filter) -> None:
    eligible = [candidate for candidate in found.values() if candidate.eligible and candidate.match]
    for source in best_first(eligible)[:_LINKING_HITS] if any(c.entry.related for c in eligible) else ():
        catalog = workspace.namespaces[source.entry.namespace].catalog
        for entry in (entry for name in source.entry.related[:10] for entry in catalog.named(name)):
            opposed = entry.id in source.entry.contradicts or source.entry.id in entry.contradicts
            if accept(entry) and not opposed and not (entry in found and found[entry].eligible):
                lift = {"link": _LINK_SHARE * source.match.score} if source.match else {}
                found[entry] = Candidate(entry, f"{source.entry.id} links to it", lift | priors_of(workspace, entry))
