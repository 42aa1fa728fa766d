"""Without a model: which rules a reviewer could not hold a diff to, and why."""

import re
from collections import Counter
from dataclasses import replace

from bot.learn.guidelines.outline import Guideline
from bot.learn.guidelines.rule_words import DESCRIPTION, IMPERATIVE, is_firm, is_rules_section, states_a_rule

SETUP = "a set-up step or command"
AGENT = "an instruction to an agent"
PROCESS = "about the process, not the change"
POINTER = "a pointer to another page"

_SECTIONS = {
    SETUP: r"set(?:ting)? ?up|install\w*|getting started|quick ?start|prerequisites|environment$|commands?"
    r"|running|building|how to (?:run|build)|troubleshoot\w*|debugging|locally|tooling",
    PROCESS: r"pull requests?|PRs?|commit\w*|issues?|bug reports?|report\w* bugs|feature requests?|releas\w+"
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
    r"(?i)\b(?:commit (?:messages?|subjects?)|(?:PR|pull request) (?:titles?|descriptions?|templates?|body)"
    r"|(?:open|file|create|submit)\w* (?:an?|the|your) (?:new |draft )?(?:issue|PR|pull request|branch)"
    r"|^commits|rebase|squash|force[- ]push)\b"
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
_LONG_PARAGRAPH = 40
_SUBJECT_FIRST = re.compile(r"`|(?:The|This|These|It|There|We|Our)\b|(?:\S+ ){1,4}(?:is|are) ")


def for_review(statements: list[Guideline], path: str) -> list[Guideline]:
    """The same statements, with a reason on each that is no use in a review."""
    judged = [replace(each, left_out=each.left_out or _why_not(each, path)) for each in statements]
    sizes = Counter(each.titles for each in judged)
    kept = Counter(each.titles for each in judged if not each.left_out)

    def is_aside(rule: Guideline) -> bool:
        """In a section that mostly explains, an order is a step of the explanation unless it is firm."""
        explains = sizes[rule.titles] > 3 and kept[rule.titles] * 3 <= sizes[rule.titles]
        return not rule.left_out and explains and not (is_firm(rule.text) or _is_among_rules(rule))

    return [replace(each, left_out=DESCRIPTION) if is_aside(each) else each for each in judged]


def _is_among_rules(rule: Guideline) -> bool:
    return not rule.titles or any(map(is_rules_section, rule.titles[-2:]))


def _why_not(rule: Guideline, path: str) -> str | None:
    # The first sentence is the rule. What follows explains it, and may mention anything.
    opening = re.split(r"(?<=[a-z`)]{2}[.!]) | — ", rule.text, maxsplit=1)[0]
    if _POINTER.search(opening) or _LINK_FIRST.match(opening):
        return POINTER
    if _ADDRESS_LAST.match(opening) and not is_firm(opening) and "`" not in opening:
        return POINTER
    if _ONLY_A_LABEL.fullmatch(rule.text):
        return DESCRIPTION
    if "contributing" in path.lower() and (why := _why_not_for_contributors(opening)):
        return why
    if _TO_AN_AGENT.search(opening):
        return AGENT
    if _PROCESS.search(opening):
        return PROCESS
    if _COMMAND.search(opening) or _DOING.search(opening):
        forbids = re.match(r"(?i)\W*(?:never|do not|don't|avoid) (?!run|use `|`)", opening)
        return None if forbids else SETUP
    return _why_not_here(rule, opening, path) or (DESCRIPTION if _only_explains(rule.text, opening) else None)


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
    return PROCESS if _ABOUT_A_REQUEST.search(opening) and not about_the_diff else None


def _why_not_here(rule: Guideline, opening: str, path: str) -> str | None:
    """By the headings above it."""
    sections = rule.titles[len(rule.titles) > 1 :]
    about_the_diff = (
        _IN_A_DIFF.search(opening) and states_a_rule(opening) and not opening.startswith("If you")
    )
    for title in reversed(sections):
        if reason := next((why for why, words in _HEADINGS.items() if words.search(title)), None):
            return None if reason == PROCESS and about_the_diff else reason
        if is_rules_section(title) and ("contributing" not in path.lower() or _ABOUT_CODE.search(title)):
            return None
    # A guide for contributors is about taking part, except where it says that it is about the code.
    if "contributing" in path.lower() and len(rule.titles) > 1:
        on_code = any(map(_ABOUT_CODE.search, sections)) or ("`" in opening and is_firm(opening))
        if not (about_the_diff or (on_code and states_a_rule(rule.text))):
            return PROCESS
    if not sections or is_firm(rule.text):
        return None
    introduces_a_sample = rule.text.endswith(":")
    describes = _SUBJECT_FIRST.match(rule.text) and not states_a_rule(rule.text)
    return DESCRIPTION if introduces_a_sample or describes else None
