"""When two findings are one: first by code and place, and only then by what they say."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.kinds import MUTABLE_KINDS, PROTECTED_KINDS, rank
from bot.review.findings import Finding, Spotted, short_hash
from bot.review.mutes import is_serious
from bot.review.work import Work

_FILLER = frozenset(
    ["the", "and", "for", "that", "this", "with", "are", "not", "can", "use", "its", "from", "should", "will",
     "which", "when", "instead", "here", "into", "could", "may", "has", "have", "but", "any"]
)  # fmt: skip
_ALIKE = 0.5
_CODE_SPAN = re.compile(r"`[^`]+`|(?<!\w)['\"][\w.]+['\"]|\b\w+_\w+|\b[a-z]+[A-Z]\w*")
_KINDRED = (
    {"security", "auth", "secrets", "validation"},
    {"bug", "error-handling", "validation", "other"},
    {"payments", "idempotency", "concurrency", "data-loss", "bug"},
)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]{3,}", text.lower()) if word not in _FILLER}


def _likeness(one: Finding, other: Finding) -> float:
    ours, theirs = _stems(one.message), _stems(other.message)
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)


def same_problem(one: Finding, other: Finding) -> bool:
    """For two findings on the same code. A model rewords and relabels from one reply to the next."""
    if one.rule and other.rule:
        return one.rule == other.rule
    if set(one.memory_ids) & set(other.memory_ids):
        return True
    if one.memory_ids and other.memory_ids:
        return False
    if one.kind == other.kind:
        return True
    kindred = any({one.kind, other.kind} <= family for family in _KINDRED)
    return _likeness(one, other) >= (_ALIKE / 2 if kindred else _ALIKE)


def merge_duplicates(work: Work) -> None:
    """A check and the model reporting one problem make one finding."""
    for each in work.files:
        each.findings = _merged(each.checked, sorted(each.modelled, key=lambda spotted: spotted.at))


def _merged(checked: Sequence[Spotted], modelled: Sequence[Spotted]) -> list[Finding]:
    kept = [spotted.finding for spotted in checked]
    covering: dict[int, list[int]] = defaultdict(list)
    for index, spotted in enumerate(checked if modelled else ()):
        for at in spotted.span:
            covering[at].append(index)
    for spotted in modelled:
        new = spotted.finding
        twin = next((index for index in covering[spotted.at] if _restates(kept[index], new)), None)
        if twin is None:
            covering[spotted.at].append(len(kept))
            kept.append(new)
        else:
            old = kept[twin]
            kept[twin] = replace(
                old,
                kind=new.kind if old.kind in MUTABLE_KINDS and new.kind in PROTECTED_KINDS else old.kind,
                severity=max(old.severity, new.severity, key=rank),
                suggestion=old.suggestion or new.suggestion,
                confidence=old.confidence and new.confidence and max(old.confidence, new.confidence),
                memory_ids=tuple(dict.fromkeys((*old.memory_ids, *new.memory_ids))),
            )
            if new.replacement and not old.replacement and new.line == old.line:
                kept[twin] = replace(kept[twin], replacement=new.replacement, end_line=new.end_line)
    return kept


def _restates(old: Finding, new: Finding) -> bool:
    # Folding a serious finding into one that can be muted would be a way to mute it.
    grave_before, grave_now = (is_serious(replace(f, severity="low", quote="")) for f in (old, new))
    if old.kind in MUTABLE_KINDS and grave_now and not grave_before:
        return False
    if old.origin == "check":
        return same_problem(old, new)
    return old.kind == new.kind and _likeness(old, new) >= _ALIKE


def match_earlier(findings: Sequence[Finding], earlier: Sequence[Finding]) -> list[Finding | None]:
    """For each finding, the earlier one that it repeats. Each earlier one is used once."""
    matches: list[Finding | None] = [None] * len(findings)
    taken: set[int] = set()
    passes = (
        lambda f: (f.place, f.near, f.message),
        lambda f: (f.place, f.near),
        lambda f: (f.place, f.message),
        lambda f: (f.place,),
    )
    for key in passes if earlier else ():
        pools: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
        for old in reversed(earlier):
            if old.number not in taken:
                pools[key(old)].append(old)
        for index, new in enumerate(findings):
            pool = [] if matches[index] else pools[key(new)]
            spot = _likest(pool, new)
            if spot is not None:
                matches[index] = old = pool.pop(spot)
                taken.add(old.number)
    left: dict[str, list[Finding]] = defaultdict(list)
    for old in (old for old in earlier if old.number not in taken):
        left[old.place].append(old)
    for index, new in enumerate(findings if left else ()):
        nearby = (
            ()
            if matches[index]
            else (old for alias in dict.fromkeys(new.aliases) for old in left.get(alias, ()))
        )
        if moved := next((old for old in nearby if repeats(old, new)), None):
            matches[index] = moved
            left[moved.place].remove(moved)
    return matches


def _likest(pool: Sequence[Finding], new: Finding) -> int | None:
    """Two problems may share a line. Among equals, the last."""
    fitting = (at for at in reversed(range(len(pool))) if _continues(pool[at], new))
    if new.origin == "check":
        return next(fitting, None)
    return max(fitting, key=lambda at: _likeness(pool[at], new), default=None)


def survives(old: Finding, new: Finding, was_fixed: bool) -> bool:
    """For a finding on the code that replaced an earlier one's. After a fix, its words must show it too."""
    if new.origin == "model" and _about_other_code(old, new):
        return False
    return _continues(old, new) and (not was_fixed or _likeness(old, new) >= _ALIKE)


def repeats(old: Finding, new: Finding) -> bool:
    """Whether a finding is an earlier one again. On a neighbouring line, its words must show that too."""
    if old.place in (new.place, *new.aliases[:1]):
        return _continues(old, new)
    return (
        old.place in new.aliases
        and old.origin == "model"
        and _continues(old, new)
        and _likeness(old, new) >= _ALIKE / 2
        and not _about_other_code(old, new)
    )


def _about_other_code(old: Finding, new: Finding) -> bool:
    pairs = ((names(old), names(new)) for names in (quoted_names, _code_names))
    return any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in pairs)


def quoted_names(finding: Finding) -> set[str]:
    return set(re.findall(r"\w+", " ".join(_CODE_SPAN.findall(finding.message))))


def _code_names(finding: Finding) -> set[str]:
    """The names in its message: those written as code, and plain words that are a variable on its line."""
    on_the_line = set(re.findall(r"\b\w+\b(?!\()", finding.quote)) - _FILLER
    return quoted_names(finding) | (on_the_line & set(re.findall(r"\w{2,}", finding.message)))


def _continues(old: Finding, new: Finding) -> bool:
    # Dismissing something minor must not dismiss a worse problem that is found later on its line.
    graver = rank(new.severity) > rank(old.severity) and new.severity in ("high", "critical")
    relabelled = old.kind != new.kind and old.kind in MUTABLE_KINDS and is_serious(new)
    return same_problem(old, new) and (not (graver or relabelled) or _likeness(old, new) >= _ALIKE)


def group_key(finding: Finding) -> str:
    problem: object = finding.rule
    if not problem:
        # Variables aside. Which function is called is part of the problem.
        called = set(re.findall(r"(\w+)\(", f"{finding.quote} {finding.message}"))
        variables = _code_names(finding) - called
        words = re.sub(
            r"\w+", lambda word: "" if word[0] in variables else word[0], finding.lesson or finding.message
        )
        problem = sorted(_stems(words)) or finding.message
    return short_hash(
        problem, finding.kind, finding.severity, finding.memory_ids, finding.state, finding.language
    )
