"""Which finding or memory a message could mean."""

import re

from bot.memory.records import Memory
from bot.memory.search.words import terms
from bot.review.findings import Finding
from bot.talk import grammar
from bot.talk.context import Situation
from bot.talk.verbs import ids_in

_MOST_MEMORIES = 5


def named_findings(text: str, situation: Situation) -> list[Finding]:
    """By id, or else by place. `F401` is an id only if this review has one."""
    if by_id := [finding for name in ids_in(text, "F") if (finding := situation.find(name))]:
        return by_id
    tokens = {token.rstrip(".") for token in re.findall(r"[\w./-]+", text)}
    lines = {int(number) for number in re.findall(r"(?:\bline |\w:|\bL)(\d{1,7})\b", text, re.IGNORECASE)}
    groups = situation.review.groups() if situation.review else []
    everywhere = [(group[0], finding) for group in groups for finding in group]
    in_file = [(g, f) for g, f in everywhere if f.path and tokens & {f.path, f.path.rpartition("/")[2]}]
    on_line = [(g, f) for g, f in in_file or everywhere if f.line in lines]
    return list({first.id: first for first, _ in on_line or in_file}.values())


def likely_findings(text: str, situation: Situation) -> list[Finding]:
    """One, if anything settles which. Otherwise all, with those that share the message's words first."""
    if named := named_findings(text, situation):
        return named
    if under := situation.find(situation.finding or ""):
        return [under]
    ranked = sorted(situation.findings, key=lambda finding: -shared_terms(text, finding))
    discussed = [f for name in situation.last_mentioned if (f := situation.find(name))]
    if len(discussed) == 1 and not any(
        shared_terms(text, other) > shared_terms(text, discussed[0]) for other in ranked[:1]
    ):
        return discussed
    return ranked


def is_about_a_finding(text: str, situation: Situation) -> bool:
    """Where people also talk of other things, so that a passing "this" is not enough."""
    if situation.finding or named_findings(text, situation) or grammar.opens_with_pointer(text):
        return True
    said = set(terms(text))
    return any(
        said & set(terms(f"{finding.kind} {finding.quote}")) or shared_terms(text, finding) > 1
        for finding in situation.findings
    )


def shared_terms(text: str, finding: Finding) -> int:
    return len(set(terms(text)) & set(terms(f"{finding.kind} {finding.message} {finding.quote}")))


def pointed_memories(text: str, situation: Situation) -> list[Memory]:
    """Those named by id, or else those just shown, if the message points back at them."""
    known = situation.memories
    if named := [known[name] for name in ids_in(text, "M") if name in known]:
        return named[:_MOST_MEMORIES]
    if not (grammar.points_back(text) or grammar.length(text) <= 4):
        return []
    return [known[name] for name in situation.last_mentioned if name in known][:_MOST_MEMORIES]


def described_memories(text: str, situation: Situation) -> list[Memory]:
    """The rules that share most words with the text, if any do."""
    said = set(terms(text))
    overlap = [(len(said & set(terms(m.text))), m) for m in situation.memories.values() if m.guides]
    most = max((shared for shared, _ in overlap), default=0)
    return [memory for shared, memory in overlap if shared == most > 0][:_MOST_MEMORIES]


def likely_memories(text: str, situation: Situation, findings: list[Finding]) -> list[Memory]:
    """For the model to choose from: what is pointed at, shown or cited, then what shares words."""
    known, said = situation.memories, set(terms(text))
    overlap = {key: len(said & set(terms(memory.text))) for key, memory in known.items() if memory.guides}
    alike = sorted((key for key in overlap if overlap[key]), key=lambda key: -overlap[key])[:3]
    cited = [name for finding in findings[:3] for name in finding.memory_ids]
    names = [*ids_in(text, "M"), *situation.last_mentioned[:_MOST_MEMORIES], *cited, *alike]
    return [known[name] for name in dict.fromkeys(names) if name in known][: 2 * _MOST_MEMORIES]
