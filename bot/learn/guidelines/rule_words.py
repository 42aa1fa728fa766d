"""Telling from English wording whether text states a rule, forbids something, or only describes."""

import re

from bot.redact import redact

DESCRIPTION = "a description"

_SHORT_LEAD = 80
_LONGEST_SAMPLE = 200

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
# Any verb shows itself by its object: "Surround each…", "Freeze the…".
_VERB_AND_OBJECT = re.compile(
    r"(?!(?:[A-Z][a-z]*(?:[^s]s|[a-z]{2}ing|[^e]ed|ly)|In|On|At|For|From|With|Without|Within|By|To|Of|If|When"
    r"|While|Where|After|Before|Once|Since|Because|Although|Though|Until|And|But|Or|So|Then|Now|Here|There|Also"
    r"|Both|All|Not|Like|Unlike|Under|Over|Inside|Outside|Through|Across|Among|Between|About|During|Given|See"
    r"|Note|Today|Below|Above|However|Otherwise|What|How|Why|That|Imagine|Suppose|Say|Visit|Find|Per|Via)\b)"
    r"[A-Z][a-z-]+ (?:each|every|all|any|the|an?|your)\s"
)
OBLIGATION = re.compile(
    r"(?i)\b(?:must(?:n't)?|should(?:n't)?|shall|never|always|do not|don't|may not|prefer(?:red)?|avoid"
    r"|forbidden|prohibited|banned|mandatory|discouraged|not (?:allowed|permitted|accepted)|ha(?:ve|s) to"
    r"|(?:is|are) (?:required|expected)|needs?|requires?|make sure|be sure|instead of|rather than"
    r"|belongs? in|go(?:es)? (?:in|through))\b"
)
_FIRM = re.compile(
    r"(?i)\b(?:must|should|shall|never|always|do not|don't|prefer|avoid|instead of|rather than|belongs? in)\b"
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
    r"|(?:project|repo\w*|directory|folder|codebase|package) (?:structure|layout|map)|architecture|background"
    r"|(?:key|main|core|important) (?:files|components|concepts|modules|directories|classes|packages)"
    r"|glossary|features|licen[sc]e|acknowledg\w+|credits|authors|maintainers|contributors|resources|links|references"
    r"|commands|getting started|installation|prerequisites|set ?up|contact|contains|consists of|see also)\W*$"
)
_RULES_SECTION = re.compile(
    r"(?i)\b(?:rules?|conventions?|style|standards?|guidelines?|naming|practices|principles|requirements"
    r"|formatting|polic(?:y|ies)|invariants|constraints|checklist)\b"
)
_DEFINITION = re.compile(
    r"(\*\*.{1,120}?\*\*|`[^`]+`(?:, `[^`]+`)*|\[[^\]]+\]\([^)]+\)|[\w./-]+/)(?: \([^()]*\))?"
    r"(?::|(?<=:\*\*)| [-–—→]+| #)\s+(.+)"
)
_PATH = re.compile(r"[\w*.-]+/(?:[\w*./-]*\.\w+|[\w*./-]*/)?(?![\w*])|`[\w-]+\.[a-z]{1,4}`")
_THIRD_PERSON = re.compile(r"(?:(?:The|An?) |[A-Z][a-z]+[^su\W]s (?:the|an?|all|every|each) )")
_INTRODUCES = re.compile(
    r"(?i)\W*(?:this|these|that|it|there|here|below|the following|for |see |e\.g|example)"
)
_ENGLISH = re.compile(r"(?i)\b(?:the|and|of|to|is|are|for|with|use|not|be|never|always|must|should)\b")
_CAPTION = re.compile(
    r"(?i)\W*(?:(?:do|don['’]t|not|but|and|or|instead|of|like|so|this|that|for|an?|example|e\.g|good|bad|right"
    r"|wrong|(?:in)?correct|better|avoid|prefer|use|write|rather|than|before|after|yes|no|usage)\b\W*)+"
)
_TRAILING_CAPTION = re.compile(r"(?<=[.!?]) ([^.!?`]{1,40}:)$")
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
    starts = [re.sub(r"^\W+", "", clause) for clause in clauses]
    imperative = any(IMPERATIVE.match(start) or _VERB_AND_OBJECT.match(start) for start in starts)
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


def split_lead(text: str) -> tuple[str, str]:
    """A paragraph that introduces a list: what it says first, and the part that the items complete."""
    starts = [0, *(gap.end() for gap in re.finditer(r"(?<!e\.g)(?<!i\.e)[.!?][*_)]* (?=[A-Z*])", text))]
    start = starts[-1] if len(text) > _SHORT_LEAD else 0
    if not (_qualifies(text[start:]) or states_a_rule(text[start:])):
        # In "Never use these. They leak:", the items would turn into advice without the first sentence.
        start = next((at for at in reversed(starts) if is_negative(text[at:])), start)
    return text[:start].strip(), text[start:]


def is_preamble(lead: str, item: str) -> bool:
    """Whether a long lead-in can be left off an item without changing what the item asks for."""
    if len(lead) <= _SHORT_LEAD or not states_a_rule(item):
        return False
    forbids = is_negative(lead) and not is_firm(item)
    return not _CONDITION.match(lead) and (bool(_ANNOUNCEMENT.search(lead)) or not forbids)


def with_sample(text: str, sample: str) -> str:
    """A sentence that ends in a colon is unfinished without the start of the code below it."""
    code = " ".join(sample.replace("`", "'").split())
    if not (code and text.endswith(":")) or without_caption(text) != text or redact(sample) != sample:
        return text
    return f"{text} `{code if len(code) <= _LONGEST_SAMPLE else code[:_LONGEST_SAMPLE] + '…'}`"


def describes(lead: str) -> bool:
    return ends_in_colon(lead) and not (is_label(lead) or _qualifies(lead) or states_a_rule(lead))


def is_unfinished(text: str) -> bool:
    bare = len(text) < 60 and _BARE_LEAD.fullmatch(text.replace("’", "'"))
    return bool(bare or _POINTS_AHEAD.search(text))


def is_reference_section(title: str) -> bool:
    return bool(_REFERENCE.search(title)) and not is_negative(title) and not states_a_rule(title)


def without_caption(text: str) -> str:
    """A caption such as "Don't do this:" belongs to the sample below it, which is not kept."""
    if _CAPTION.fullmatch(text) and (ends_in_colon(text) or not text.endswith(".")):
        return ""
    last = _TRAILING_CAPTION.search(text)
    return text[: last.start()] if last and _CAPTION.fullmatch(last[1]) else text


def is_firm(text: str) -> bool:
    """Whether it says outright what must or must not be, as a how-to or a description does not."""
    return bool(_FIRM.search(text.replace("’", "'")))


def is_rules_section(title: str) -> bool:
    return bool(_RULES_SECTION.search(title)) or is_negative(title)


def defines(text: str, *, among_rules: bool) -> bool:
    """Whether an item is a term with what it is, as in "`api/`: the handlers", and asks for nothing."""
    found = _DEFINITION.fullmatch(text)
    if not found:
        return bool(re.fullmatch(r"`[^` ]+/`|[\w./-]+/", text))
    term, meaning = found.groups()
    if is_firm(meaning) or states_a_rule(term) or is_negative(term):
        return False
    if not among_rules and re.fullmatch(r"`[\w.]+`", term):
        return True
    if _PATH.search(term):
        # "Test helpers" and "Cache layer" only look like orders.
        return not re.search(
            r"(?i)(?:^|[.;] )(?:use|keep|put|add|no|only|\w+ (?:the|an?|all|every)) ", meaning
        )
    return not states_a_rule(meaning) and (not among_rules or bool(_THIRD_PERSON.match(meaning)))


def declares(text: str) -> bool:
    """Whether prose among rules can be one in the indicative, as in "Money is held in cents."."""
    return 3 <= len(text.split()) <= 40 and text.endswith(".") and not _INTRODUCES.match(text)


def is_english(text: str) -> bool:
    letters = re.findall(r"[^\W\d_]", text)
    foreign = sum(not letter.isascii() for letter in letters)
    words = len(text.split())
    if foreign > len(letters) / 4:
        return False
    return not (foreign or words > 40) or len(_ENGLISH.findall(text)) >= words / 40
