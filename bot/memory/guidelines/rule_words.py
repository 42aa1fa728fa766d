"""Telling from English wording whether text states a rule, forbids something, or only describes."""

import re

_LINK = re.compile(r"!?\[(?:[^\[\]]|\[[^\[\]]*\])*+\](?:\([^()]*\)|\[[^\[\]]*\])|https?://\S+|^@\S+$")
_VERBS = """
    add adhere aim annotate apply ask assert assume avoid await batch begin break bump cache call catch
    check choose clean close commit compare configure consider convert cover create declare default define
    delete describe design destructure disable do document emit employ enable encode end enforce ensure
    escape explain export extract fail favou?r fetch fix focus follow format generate give group guard
    handle hash implement import include indent inject install isolate keep leave let leverage limit lint
    load log maintain make mark match mention merge minimi[sz]e mock move name open optimi[sz]e order
    organi[sz]e pass pin place prefer prefix preserve prioriti[sz]e provide push put raise read rebase
    refactor reject rely remember remove rename replace report respect retry return reuse review run
    saniti[sz]e scope send separate set sign sort specify split squash start stay stick store strive
    structure submit target test throw treat try type update use utili[sz]e validate verify wait wrap write
    always never no only please
"""
IMPERATIVE = re.compile(
    rf"(?i)(?:{'|'.join(_VERBS.split())})\s(?!(?:is|are|was|of|has)\b)"
    r"|don't\b|run$|we (?:use|prefer|follow|keep|write)\b"
)
OBLIGATION = re.compile(
    r"(?i)\b(?:must(?:n't)?|should(?:n't)?|shall|never|always|do not|don't|may not|prefer(?:red)?|avoid"
    r"|forbidden|prohibited|banned|mandatory|discouraged|not (?:allowed|permitted|accepted)|ha(?:ve|s) to"
    r"|(?:is|are) (?:required|expected)|needs?|requires?|make sure|be sure|instead of|rather than"
    r"|belongs? in|go(?:es)? (?:in|through))\b"
)
_CLAUSE = re.compile(r"[.!?:;] |\A(?i:when|if|before|after|for|in|on|while|where|to)\b[^,]{0,200}, ")
_COURTESY = re.compile(
    r"(?i)\W*(?:thank|welcome|hello|hi\b|happy |feel free|good luck|first off|you are an? |you're an? "
    r"|we(?:'re| are|'d| would)? (?:always )?(?:love|welcome|appreciate|happy|glad|excited)|see \[|read on"
    r"|this (?:file|document|guide|page) |(?:please )?(?:don't|do not) hesitate"
    r"|if you (?:have|need) (?:any )?(?:q|help))"
)
_NEGATIVE = re.compile(
    r"(?i)(?<!\w)(?:never|do not|don't|don'?ts|not to \w+|avoid\w*|forbidden|prohibited|banned|disallowed"
    r"|discouraged|deprecated|not allowed|anti-?patterns?|bad|wrong|incorrect|mistakes|pitfalls|ask first"
    r"|must not|❌|🚫|reject\w*|unacceptable|not accepted|smells|red flags|off[- ]limits)(?!\w)"
)
NEGATED = re.compile(r"(?i)\W*(?:never|do not|don['’]t|avoid)\b")
_POINTS_AHEAD = re.compile(r"(?i)\b(?:these|the following)\W*$")
_BOTH_WAYS = re.compile(r"(?i)\b(?:do'?s?|good|always) ?(?:and|&|/|vs\.?) ?(?:don|bad|never)")
_CONDITION = re.compile(r"(?i)\W*(?:when|if|before|after|for|in|on|while|unless|except|only|no)\b")
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(?:these|following|some|few|our) (?:\w+ )?(?:rules|guidelines|conventions)\b"
)
_REFERENCE = re.compile(
    r"(?i)\b(?:contents|toc|overview|about|introduction|stack"
    r"|(?:project|repo\w*|directory) (?:structure|layout)"
    r"|features|licen[sc]e|acknowledg\w+|credits|authors|maintainers|contributors|resources|links|references"
    r"|commands|getting started|installation|prerequisites|set ?up|contact|contains|consists of|see also)\W*$"
)
_BARE_LEAD = re.compile(
    r"(?i)\W*(?:(?:you|we|please|must|should|do|not|don't|never|always|avoid|use|prefer)\W*)+"
)
DANGLING = re.compile(r"(?i)\b(?:an?|the|and|or|to|of|in|on|for|with|by|from|as|use|not|never|always|than)$")


def has_substance(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", _LINK.sub("", text))) and not _COURTESY.match(text)


def is_label(text: str) -> bool:
    return ends_in_colon(text) and text[0].isupper() and len(text.split()) <= 4


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith(":")


def plain(text: str) -> str:
    return text.replace("**", "").strip(" _")


def states_a_rule(text: str) -> bool:
    """Whether prose tells the reader what to do, as opposed to greeting them or describing something."""
    words = re.sub(r"`[^`]*`", "code", text).replace("’", "'").replace("*", "")
    if _COURTESY.match(words) or len(words.split()) < 2 or words.endswith("?") or not has_substance(text):
        return False
    clauses = [words, *_CLAUSE.split(words)]
    imperative = any(IMPERATIVE.match(re.sub(r"^\W+", "", clause)) for clause in clauses)
    return imperative or bool(OBLIGATION.search(words))


def is_negative(title: str) -> bool:
    """Whether what stands under these words is what not to do."""
    title = title.replace("’", "'")
    return bool(_NEGATIVE.search(title)) and not _BOTH_WAYS.search(title)


def _qualifies(lead: str) -> bool:
    return is_negative(lead) or bool(_CONDITION.match(lead)) or is_unfinished(lead)


def only_announces(lead: str) -> bool:
    """Whether the items below say the same without these words above them."""
    if _qualifies(lead) or is_reference_section(lead):
        return False
    return bool(_ANNOUNCEMENT.search(lead)) or (is_label(lead) and not states_a_rule(lead))


def describes(lead: str) -> bool:
    return ends_in_colon(lead) and not (is_label(lead) or _qualifies(lead) or states_a_rule(lead))


def is_unfinished(text: str) -> bool:
    bare = len(text) < 60 and _BARE_LEAD.fullmatch(text.replace("’", "'"))
    return bool(bare or _POINTS_AHEAD.search(text))


def is_reference_section(title: str) -> bool:
    return bool(_REFERENCE.search(title)) and not is_negative(title) and not states_a_rule(title)
