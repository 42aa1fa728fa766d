"""Without a model: which rules a reviewer could not hold a change to, and why."""

import re
from collections import Counter
from dataclasses import replace

from bot.learn.guidelines.outline import Guideline
from bot.learn.guidelines.rule_words import (
    DESCRIPTION,
    IMPERATIVE,
    NEGATED,
    is_firm,
    is_rules_section,
    states_a_rule,
)
from bot.memory.search.words import terms

SETUP = "a set-up step or command"
AGENT = "an instruction to an agent"
PROCESS = "about the process, not the change"
POINTER = "a pointer to another page"

_SECTIONS = {
    SETUP: r"set(?:ting)? ?up|install\w*|getting started|quick ?start|prerequisites|environment$|commands?"
    r"|running|building|how to (?:run|build)|troubleshoot\w*|debugging|locally|tooling",
    PROCESS: r"pull requests?|PRs?|issues?|bug reports?|report\w* bugs|feature requests?|releas\w+"
    r"|branch\w*|backport\w*|git|push\w*|merg\w+"
    r"|triag\w+|community|conduct|licen[sc]\w+|CLA|submit\w*"
    r"|feedback|contact|get(?:ting)? help|joining|sponsor\w*|workflow$",
    AGENT: r"persona\w*|your (?:\w+ )?(?:role|responsibilit\w+)|communicat\w+|tone"
    r"|responses? (?:style|format)|the task|planning",
}
_HEADINGS = {reason: re.compile(rf"(?i)\b(?:{words})\b") for reason, words in _SECTIONS.items()}
_COMMAND = re.compile(
    r"`(?:\$ |[A-Z_]+=\S+ )*(?:\./\S+|(?:make|just|npm|npx|pnpm|yarn|bun|uvx?|pip3?|poetry|tox|nox|pytest"
    r"|cargo|go|docker|git|gh|python3?|pre-commit|bundle|mvn|gradle|dotnet|brew|cd|source|ruff|mypy) [^`]+)`"
)
_DOING = re.compile(
    r"(?i)(?:^\W*|[.:,] |\b(?:always|you (?:can|should|must)|sure to) )(?:(?:re-?)?run|install|clone|fork)\b"
)
_TO_AN_AGENT = re.compile(
    r"(?i)\b(?:(?:ask|tell|inform|confirm with|check with)\w* the user|ask (?:me|for clarif\w+|first)"
    r"|yourself|your (?:own )?(?:responses?|answers?|turn|reasoning|research|context)|sub-?agents?"
    r"|step[- ]by[- ]step|apologi[sz]e|before (?:you )?(?:start|begin)\w*)\b"
)
_PROCESS = re.compile(
    r"(?i)\b(?:(?:open|file|create|submit)\w* (?:an?|the|your) (?:new |draft )?"
    r"(?:issue|PR|pull request|branch)|rebase|squash|force[- ]push)\b"
)
# A review reads these beside the diff.
_OF_THE_WHOLE_CHANGE = re.compile(
    r"(?i)\b(?:commit (?:messages?|subjects?)|commits|titles?|descriptions?|(?:PR|pull request) body)\b"
)
_IN_A_DIFF = re.compile(
    r"(?i)\b(?:tests?|changelog|docstrings?|documentation|type hints|secrets?|migrations?|functions?"
    r"|class(?:es)?|variables?|imports?|indent\w*)\b"
)
_ABOUT_CODE = re.compile(
    r"(?i)\b(?:cod(?:e|ing)|style|conventions?|naming|format\w*|tests?|testing|docs?\w*)\b"
)
_POINTER = re.compile(
    r"(?i)(?:^\W*|, )(?:please |always )?(?:see|read|follow|refer to|consult)\b.*\.(?:md|rst)"
)
_LINK_FIRST = re.compile(r"(?:[^:]*: )?\W*\[[^\]]+\]\([^)]+\)\W*(?::|$| - | — )")
_ADDRESS_LAST = re.compile(r"(?:\S+ ){0,25}?\S*[:—–-]\W{0,3} <?https?://\S+$")
_ONLY_A_LABEL = re.compile(r"\*\*[^*]+(?::\*\*|\*\*:)")
# A rule says what must be. A how-to says what the reader can do, or will meet.
_HOW_TO = re.compile(r"(?i)\byou(?:['’]ll| will| can)\b(?!not|['’]t| not| only)")
_ABOUT_A_REQUEST = re.compile(r"\b(?:PRs?|(?i:pull requests?|(?:an|the) issue))\b(?!.* (?:include|contain))")
_ALSO_FACTUAL = re.compile(r"(?<=[\w`] )(?:never|always|needs?|requires?|instead of|rather than)\b")
_SHORT_SENTENCE = 15
_LONG_PARAGRAPH = 40
_SUBJECT_FIRST = re.compile(r"`|(?:The|This|These|It|There|We|Our)\b|(?:\S+ ){1,4}(?:is|are) ")


def for_review(statements: list[Guideline], path: str) -> list[Guideline]:
    """The same statements, with a reason on each that is no use in a review."""
    judged = [replace(each, left_out=each.left_out or _why_not(each, path)) for each in statements]
    sizes = Counter(each.titles for each in judged)
    kept = Counter(each.titles for each in judged if not each.left_out)

    def is_aside(rule: Guideline) -> bool:
        """Where few of a section's statements are rules, a mild one is probably a step of a how-to."""
        explains = sizes[rule.titles] > 3 and kept[rule.titles] * 3 <= sizes[rule.titles]
        stands_out = is_firm(rule.text) or _is_among_rules(rule) or _asks_of_a_change(_opening(rule))
        return not rule.left_out and explains and not stands_out

    return [replace(each, left_out=DESCRIPTION) if is_aside(each) else each for each in judged]


def _is_among_rules(rule: Guideline) -> bool:
    return not rule.titles or any(map(is_rules_section, rule.titles[-2:]))


def _opening(rule: Guideline) -> str:
    """The first sentence is the rule. What follows explains it, and may mention anything."""
    return re.split(r"(?<=[a-z`)]{2}[.!]) | — ", rule.text, maxsplit=1)[0]


def _is_an_order(opening: str) -> bool:
    return is_firm(opening) or bool(IMPERATIVE.match(opening.lstrip("*_")))


def _is_short(opening: str) -> bool:
    return ": " not in opening and len(opening.split()) <= _SHORT_SENTENCE


def _asks_of_a_change(opening: str) -> bool:
    return bool(_IN_A_DIFF.search(opening) or _OF_THE_WHOLE_CHANGE.search(opening)) and states_a_rule(opening)


def _why_not(rule: Guideline, path: str) -> str | None:
    opening, for_contributors = _opening(rule), "contributing" in path.lower()
    if _POINTER.search(opening) or _LINK_FIRST.match(opening):
        return POINTER
    if _ADDRESS_LAST.match(opening) and not is_firm(opening) and "`" not in opening:
        return POINTER
    if _ONLY_A_LABEL.fullmatch(rule.text):
        return DESCRIPTION
    if _COMMAND.search(opening) or _DOING.search(opening):
        forbids = re.match(r"(?i)\W*(?:never|do not|don't|avoid) (?!run|use `|`)", opening)
        return None if forbids else SETUP
    if _OF_THE_WHOLE_CHANGE.search(opening) and (_is_an_order(opening) or _is_short(opening)):
        return None
    if (
        why := _why_not_for_contributors(opening)
        if for_contributors
        else _TO_AN_AGENT.search(opening) and AGENT
    ):
        return why
    if _PROCESS.search(opening) and not (_IN_A_DIFF.search(opening) and _is_an_order(opening)):
        return PROCESS
    why = _why_not_here(rule, opening, for_contributors)
    return why or (DESCRIPTION if _only_explains(rule.text, opening) else None)


def _only_explains(text: str, opening: str) -> bool:
    """In a long account of how something works, "never" and "needs" state facts, and ask for nothing."""
    tells = _SUBJECT_FIRST.match(text) or re.match(r"(?:An?|If|When|So|Some) ", text)
    is_long = len(text.split()) > _LONG_PARAGRAPH
    return (
        bool(tells)
        and is_long
        and not (states_a_rule(opening) or states_a_rule(_ALSO_FACTUAL.sub("also", text)))
    )


def _why_not_for_contributors(opening: str) -> str | None:
    if _HOW_TO.search(opening) and not (is_firm(opening) or IMPERATIVE.match(opening)):
        return SETUP
    about_the_diff = "`" in opening or _IN_A_DIFF.search(opening) or _ABOUT_CODE.search(opening)
    is_process = _ABOUT_A_REQUEST.search(opening) and not (about_the_diff or NEGATED.match(opening))
    return PROCESS if is_process else None


def _subject_of(title: str) -> str | None:
    """Only a heading with no other subject counts: "Issues" is about the tracker, "Locking issues" is not."""
    reasons = [why for why, words in _HEADINGS.items() if words.search(title)]
    rest = title
    for words in _HEADINGS.values():
        rest = words.sub("", rest)
    return reasons[0] if reasons and not terms(rest) else None


def _why_not_here(rule: Guideline, opening: str, for_contributors: bool) -> str | None:
    """By the headings above it, which never overrule an outright prohibition."""
    if NEGATED.match(opening):
        return None
    sections = rule.titles[len(rule.titles) > 1 :]
    for title in reversed(sections):
        # A checklist for a pull request mostly names what must come with the change.
        if _ABOUT_A_REQUEST.search(title) and _is_short(opening) and _is_an_order(opening):
            return None
        if reason := _subject_of(title):
            return None if reason == PROCESS and _asks_of_a_change(opening) else reason
        if _OF_THE_WHOLE_CHANGE.search(title) and _is_an_order(opening):
            return None
        if is_rules_section(title) and (not for_contributors or _ABOUT_CODE.search(title)):
            return None
    # A guide for contributors is about taking part, except where it says that it is about the code.
    if for_contributors and len(rule.titles) > 1:
        is_crisp = "`" in opening or _is_short(opening)
        on_code = any(map(_ABOUT_CODE.search, sections)) or (is_crisp and is_firm(opening))
        if not (_asks_of_a_change(opening) or (on_code and states_a_rule(rule.text))):
            return PROCESS
    if not sections or is_firm(rule.text):
        return None
    introduces_a_sample = rule.text.endswith(":")
    describes = _SUBJECT_FIRST.match(rule.text) and not states_a_rule(rule.text)
    return DESCRIPTION if introduces_a_sample or describes else None
