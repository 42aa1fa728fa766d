"""Reads what a rule bans, offers instead and requires, from the grammar of its sentences.

Each name is replaced by a number in angle brackets, and the phrases below are matched on the rest. A phrase
must account for all of its clause: anything more may be a condition, which a check would ignore.
"""

import re
from dataclasses import dataclass, field

from bot.checks.by_name.mentions import Mention, mentions_in
from bot.checks.by_name.targets import path_of
from bot.checks.by_name.vocabulary import is_global
from bot.checks.languages import known_language
from bot.checks.types import Within
from bot.diffs.languages import language_called

_LONGEST = 1000
_NOUN = (
    r"(?:functions?|methods?|calls?|statements?|macros?|class|annotations?|apis?|helpers?|decorators?"
    r"|types?|constructor|commands?|builtins?|property)"
)
_MODULE_NOUN = r"(?:packages?|librar(?:y|ies)|lib|modules?|crate|gem|imports?|header|namespace|dependency)"
_ADJECTIVE = (
    r"(?:the|an?|any|all|new|raw|bare|plain|naive|direct|old|legacy|deprecated|built-?in|global|native"
    r"|standard|stdlib|our|more|stray|leftover|\w+'s)"
)
_NAME = r"(?:<\d+>|[a-z][\w/-]*)"
_ITEM = (
    rf"(?:{_ADJECTIVE} )*(?:(?:uses?|usage|calls?|imports?) (?:of|to|from) "
    rf"(?:the )?)?(?:{_MODULE_NOUN} )?{_NAME}(?: (?:{_NOUN}|{_MODULE_NOUN}))?"
)
_LIST = rf"(?P<banned>{_ITEM}(?:(?:, (?=<\d+>(?:,| or| and))|,? (?:or|nor|and) | ?/ ?){_ITEM})*)"
_OTHER = rf"(?P<instead>{_ITEM})"
_NOT = r"(?:never(?: ever)?|not(?: ever)?|no longer|stop|avoid|no(?:body|[ -]one) (?:should|may))(?: be)?"
_USE = (
    r"(?:(?:directly )?(?:us(?:e|ing)|call(?:ing)?|invok(?:e|ing)|import(?:ing)?(?: from)?|requir(?:e|ing)"
    r"|includ(?:e|ing)|(?:rely|depend)(?:ing)? on|add(?:ing)?|commit(?:ting)?|leav(?:e|ing)|introduce"
    r"|instantiate|construct|reach for|pull in|allow|run))"
)
_MUST = r"(?:must|should|shall|has to|have to|needs? to|is to)(?: always)?"
_PASS = (
    r"(?:pass(?:es)?|sets?|specify|specifies|includes?|provides?|supply|gives?|adds?|ha(?:ve|s)|carry"
    r"|carries|gets?|takes?|sends?|uses?|receives?)"
)
_ARGUMENT = (
    r"(?:(?:an?|the|explicit) )*(?P<argument><\d+>|[a-z]\w*(?: (?:key|token|id))?)(?: (?:keyword "
    r"|named )?(?:argument|arg|parameter|param|option|kwarg|keyword|flag))?(?: set| explicitly)?"
)
_CALLS = rf"(?:(?:every|each|all|any) )?{_LIST}"
_FORBIDDEN = (
    r"(?:banned|forbidden|prohibited|deprecated|disallowed|discouraged|obsolete|off[- ]limits|not "
    r"(?:allowed|permitted|to be used))"
)
_LEAD = (
    r"(?:(?:please|so|and|but|also|always|just|we|you|should|must|do|can|may|will|let's|from now on"
    r"|going forward|code|<l>|new|in|fyi|(?:we )?agreed (?:to|that)) )*"
)

_REMARK = r"(?!(?:with|without|in|on|for|from|and|or)\b)(?:(?!(?:if|when|unless|only)\b)[\w'-]+ ?){1,8}"

_REQUIREMENTS = (
    rf"{_CALLS} (?:always )?(?:needs?|requires?|{_MUST} {_PASS}|{_MUST} be (?:given|passed|(?:called|made"
    rf"|used|created) with)) {_ARGUMENT}",
    rf"(?:every|each|all) {_LIST} {_PASS} {_ARGUMENT}",
    rf"{_PASS} {_ARGUMENT} (?:to|on|in|for|with|when (?:calling|using|you call)) {_CALLS}",
    rf"{_ARGUMENT} (?:is (?:required|mandatory)|{_MUST} be (?:passed|set|given)) (?:to|on|in|for) {_CALLS}",
    rf"(?:(?:call|use|invoke) {_CALLS} with|give (?P<given>(?:(?:every|each) )?{_ITEM})) {_ARGUMENT}",
    rf"(?:{_NOT} (?:{_USE} )?|no |flag ){_CALLS} (?:without|with no)(?: passing| setting| specifying)? "
    rf"{_ARGUMENT}",
    rf"when (?:calling|using|you call) {_LIST},? {_LEAD}{_PASS} {_ARGUMENT}",
)
_BANNED_ARGUMENTS = (
    rf"(?:{_NOT} (?:{_USE} )?|no ){_LIST} with (?P<argument><\d+>)",
    rf"{_NOT} (?:pass|use|set) (?P<argument><\d+>) (?:to|in|on|with) {_LIST}",
)
_REPLACEMENTS = (
    rf"(?:{_USE} |prefer |go with )?{_OTHER}(?:(?: or| from) {_ITEM})?(?P<purpose> (?:for"
    r"|to) [\w ]+?)?,? (?:instead of|rather than|in place of|over|(?:and |but )?(?:not|never))(?: "
    rf"{_USE})? {_LIST}",
    r"(?:use|prefer) [^,]+?,? (?:instead of|rather than|in place of|over|(?:and |but )?(?:not|never))(?: "
    rf"{_USE})? {_LIST}",
    rf"prefer {_OTHER} to {_LIST}",
    rf"(?:replace|swap) {_LIST} (?:with|by|for) (?:{_OTHER}|.+)",
    rf"{_LIST} (?:{_MUST} be|is|was|has been) (?:replaced|superseded) (?:with|by) (?:{_OTHER}|.+)",
    rf"(?:are |have )?(?:migrat|switch|mov)\w+ (?:away )?(?:from|off) {_LIST}(?: to {_OTHER})?",
    rf"{_OTHER} (?:replaces|supersedes) {_LIST}",
    rf"(?:instead of|rather than) (?:{_USE} )?{_LIST}",
    rf"(?P<banned>{_NAME}) (?:-+>|=>|→) (?P<instead>{_NAME})",
    # A name counts as banned if a replacement is offered straight after it.
    r"(?P<banned><\d+>) (?:is|are) (?:not )?\w+, (?:so )?(?:use|prefer) (?P<instead><\d+>)",
    rf"(?P<banned><\d+>) {_REMARK}, (?:so )?{_LEAD}\w+ (?P<instead><\d+>) instead$",
)
# These say that one replaces the other only if both belong to one module or class.
_AMONG_SIBLINGS = (
    rf"(?P<banned><\d+>) (?:{_MUST} be|{_REMARK}, (?:so )?{_LEAD}(?:use|prefer)) (?P<instead><\d+>)$",
)
_BANS = (
    rf"(?:{_NOT} {_USE}|avoid|never|no|ban|forbid|disallow|flag|reject|remove|drop) {_LIST}"
    rf"(?: from (?P<module>{_ITEM}))?",
    rf"(?:{_USE} )?{_LIST} (?:(?:is|are) (?:now )?{_FORBIDDEN}|(?:must|should|may|can) (?:not|never) "
    r"(?:be (?:used|called|imported|committed)|appear))",
)
_OFFER = re.compile(
    rf"(?<!not )(?<!never )\b(?:{_USE}|prefer|through|via|on|favou?r of|(?:switch|move)\w* to) {_OTHER}"
)

_THEN_OFFERED = re.compile(
    rf"(<\d+> {_REMARK})(?:[.;:]| [-–—]+) (?=(?:so )?{_LEAD}(?:(?:use|prefer) <|\w+ <\d+> instead))"
)
_ONLY_THIS = re.compile(r"(?<=[,;:.] )(?=.*only)(?:only )?(?:use )?(?:only )?(<\d+>)(?: only)?(?=\.?$)")
"""“Only” limits the replacement here, and not the ban."""
_PRONOUN = re.compile(rf"^(<\d+>)([^<]* {_USE} )(?:it|them)\b")
_CLAUSE_END = r"(?=$|[ ,])"
_SENTENCE_END = re.compile(r"[.!?;:](?: |$)| [-–—]+ |—|[()]|,? (?:because|since|as it|so that|which)\b")
_CONDITION = re.compile(
    r"\b(?:unless|except|only|if|when|while|until|outside|inside|other than|but|(?:is|are) (?:fine|ok|okay"
    r"|allowed))\b"
)
_OPENS_WITH_A_CONDITION = re.compile(
    r"(?:in|inside|within|for|on|when|if|while|during|before|after|outside|under) "
)
_EVERYWHERE = re.compile(
    r"\b(?:directly|any ?more|anywhere|everywhere|ever|at all|again|please|always|instead|from now on"
    r"|going forward|here"
    r"|in favou?r of .*|(?:before (?:merging|committing))|(?:for \w+ing(?<!thing)|to [a-z]+)\b[\w ]*"
    r"|(?:in|from|into|across) (?:(?:the|this|our|any|new|all) )*(?:(?:<l>|<p>|library|application|app"
    r"|committed|merged|server|backend|frontend|source) ?)*"
    r"(?:code(?:base)?|repo(?:sitory)?|project|services?|files|commits|prs?)?(?= *$)|in$)"
)
_PLACES: tuple[tuple[Within, re.Pattern[str]], ...] = (
    (
        "non-tests",
        re.compile(
            r"\b(?:(?:outside(?: of)?|except in) (?:the )?tests?(?: code| files)?|in (?:production|prod"
            r"|non-test)(?: code)?)\b"
        ),
    ),
    ("tests", re.compile(r"\bin (?:\w+ |<l> )?(?:tests|specs|test (?:code|files))\b")),
    (
        "async",
        re.compile(
            r"\b(?:in|inside|from) (?:an? )?(?:async (?:code|functions?|methods?|handlers?|def)"
            r"|coroutines?)\b"
        ),
    ),
)


@dataclass(slots=True)
class Statement:
    banned: list[Mention] = field(default_factory=list)
    instead: Mention | None = None
    required: Mention | None = None
    """An argument that the calls in `banned` are allowed with."""
    banned_argument: Mention | None = None
    module: Mention | None = None
    """Where the banned names are imported from."""
    wording: str = ""
    """The clause that bans, in lower case and without its names."""
    within: Within | None = None
    is_conditional: bool = False


def read_statement(rule_text: str) -> Statement | None:
    text = " ".join(rule_text[:_LONGEST].replace("’", "'").replace("**", "").split())
    words = _Words(text)
    skeleton, within = _THEN_OFFERED.sub(r"\1, ", words.skeleton), None
    skeleton = _PRONOUN.sub(r"\1\2\1", skeleton)
    for name, place in _PLACES:
        skeleton, count = place.subn("", skeleton)
        within = name if count else within
    sentences = [
        " ".join(each.split()).replace(" ,", ",").strip(", ") for each in _SENTENCE_END.split(skeleton)
    ]
    statements = [found for sentence in sentences if (found := _read_sentence(sentence, words))]
    if not statements:
        return None
    statement = next((each for each in statements if any(m.is_code for m in each.banned)), statements[0])
    for other in statements:
        if other is not statement and not (other.is_conditional or other.required or other.banned_argument):
            statement.banned += [each for each in other.banned if each.is_code and not statement.required]
    rest = _ONLY_THIS.sub(r"use \1", skeleton.replace(statement.wording, " "))
    statement.within = within
    statement.is_conditional |= bool(_CONDITION.search(re.split(r"\b(?:because|since)\b", rest)[0]))
    if statement.instead is None and (offer := _OFFER.search(rest)):
        statement.instead = next(iter(words.named(offer["instead"])), None)
    return statement


class _Words:
    """A rule's text with its code replaced by numbers, and the way back."""

    def __init__(self, text: str) -> None:
        self._mentions = mentions_in(text)
        pieces, end = [], 0
        for number, mention in enumerate(self._mentions):
            pieces += [text[end : mention.start], self._stand_in(mention, number, text)]
            end = mention.end
        skeleton = "".join([*pieces, text[end:]]).lower().lstrip("-* ")
        skeleton = re.sub(r"\bcan(?:'t|not)\b", "can not", skeleton.replace("dont", "don't"))
        self.skeleton = (
            re.sub(r"n't\b", " not", skeleton).replace("we're", "we are").replace("we've", "we have")
        )

    @staticmethod
    def _stand_in(mention: Mention, number: int, text: str) -> str:
        follows_in = text[: mention.start].lower().endswith(("in ", "under "))
        if follows_in and ("/" in mention.text or text[mention.end :].startswith("/")):
            return "<p>"
        is_language = known_language(language_called(mention.text)) and (
            follows_in or mention.text[0].isupper()
        )
        if is_language and text[mention.start] != "`" and mention.start + mention.end > 2:
            return "<l>"
        return f"<{number}>" if mention.is_code else mention.text

    def named(self, phrase: str | None) -> list[Mention]:
        """The name in each item of a list."""
        found = []
        for item in re.split(r",? (?:or|nor|and) |, | / |(?<=>)/", phrase or ""):
            if number := re.search(r"<(\d+)>", item):
                found += self._mentions[int(number[1]) :][:1]
                continue
            word = re.sub(rf" (?:{_NOUN}|{_MODULE_NOUN})$", "", item).rpartition(" ")[2]
            found += [each for each in self._mentions if each.text.lower() == word][-1:]
        return found

    def argument(self, phrase: str) -> Mention | None:
        if " " in phrase:
            return Mention(phrase, 0, 0, phrase.replace(" ", "_"))
        return next(iter(self.named(phrase)), None)


def _read_sentence(sentence: str, words: _Words) -> Statement | None:
    starts = [0, *(comma.end() for comma in re.finditer(", ", sentence))]
    for phrases in (_REQUIREMENTS, _BANNED_ARGUMENTS, _BANS, _REPLACEMENTS, _AMONG_SIBLINGS):
        for start in starts:
            for phrase in phrases:
                found = re.compile(f"{_LEAD}(?:{phrase}){_CLAUSE_END}").match(sentence, start)
                if found is None:
                    continue
                parts = found.groupdict()
                argument = words.argument(parts["argument"]) if "argument" in parts else None
                banned = words.named(parts["banned"] or parts.get("given"))
                is_function = any(each.is_code or is_global(each.name, None) for each in banned)
                if "argument" in parts and not (argument and is_function):
                    continue
                instead = next(iter(words.named(parts.get("instead"))), None)
                if phrases is _AMONG_SIBLINGS and not _are_siblings([*banned, instead]):
                    continue
                return Statement(
                    banned=banned,
                    instead=instead,
                    required=argument if phrases is _REQUIREMENTS else None,
                    banned_argument=argument if phrases is _BANNED_ARGUMENTS else None,
                    module=next(iter(words.named(parts.get("module"))), None),
                    wording=found[0],
                    is_conditional=_is_conditional(sentence[:start], sentence[found.end() :]),
                )
    return None


def _are_siblings(mentions: list[Mention | None]) -> bool:
    owners = {path_of(each.name)[:-1] if each else () for each in mentions}
    return len(owners) == 1 and all(owners)


def _is_conditional(before: str, after: str) -> bool:
    opening = before.strip(", ") if _OPENS_WITH_A_CONDITION.match(before) else ""
    tail = re.split(r",| (?:and |but )?(?:use|prefer)\b", after)[0]
    return any(
        _EVERYWHERE.sub("", clause.replace("<p>/", "<p>").strip()).strip() for clause in (opening, tail)
    )
