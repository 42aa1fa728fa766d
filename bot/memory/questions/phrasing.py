"""The words that people ask with, as opposed to those that they ask about."""

import re
from collections.abc import Set

from bot.memory.filters import Order
from bot.memory.records import MemoryType


def _set(words: str) -> Set[str]:
    return frozenset(words.split())


MEMORY = _set("""
    convention conventions rule rules guideline guidelines guidance standard standards policy policies
    practice practices norms lesson lessons learn learned learnt learning learnings know known knowledge
    remember remembered memory memories memorized memorised recall taught teach told stored saved recorded
    retained picked decide decided agreed everything list precedents enforce enforcing enforced habits
    principles guide donts
""")
"""One of these, with nothing but `ASKING` words around it, asks for the whole list."""

DECIDING = _set("decide decided decision decisions verdict verdicts accept accepted reject rejected")
TEACHING = _set("""
    learn learned learnt teach taught add added save saved decide decided agree agreed remember remembered
    record recorded say said tell told wrote introduce introduced created picked changed
""")
"""What is done to a memory. With one of these, a name is its author and a date is its age."""
PROVENANCE = _set("who whose why when reason source author added wrote introduced came come idea behind")
RULES = _set("rule rules convention conventions memory memories guideline guidelines ones mutes policies")

ASKING = (
    MEMORY
    | TEACHING
    | PROVENANCE
    | _set("""
    show tell give get got gotten see display dump share summarize summarise summary overview recap rundown
    remind describe explain enumerate please pls kindly thanks thank hey hi hello bot precedent team teams far
    now currently current today already yet lately recently recent point moment full whole complete entire
    total many much things thing stuff kind kinds sort sorts code coding codebase review reviews reviewing
    reviewer engineering project repo repos repository repositories place exist existing active apply applies
    applied follow follows following use used using keep kept hold like want need let lets whats know aware
    best house style general made make set established gathered collected accumulated captured noted
    discovered found figured came come across regarding concerning related around actually exactly really
    quick quickly look looking check say says said think new past previous feedback inside right go walk
    curious wondering mind head brain agree write written work working way ways patterns insights wisdom since
    last week month year started joining joined overall altogether together always usually generally main top
    important available built managed able various different specific
""")
)

SUBJECT_MARKS = _set("about on regarding concerning around")
NO_SUBJECT = _set("""
    team code codebase coding project repo repository far now everything style review reviews please
    conventions rules write work list way
""")
"""After "about", these still leave the question as wide as it was."""

FRAMING = _set("""
    convention conventions rule rules guideline guidelines guidance standard standards policy policies
    practice practices learn learned learnt know remember taught decided decide agreed tell please hey hi
    precedent team ok okay fine allowed need use whats regarding concerning stance approach opinion
""")
"""What frames a topic without being part of it."""

FILLER = re.compile(
    r"(?<=\bdon)['’](?=ts\b)|\bdo['’]?s "
    r"(?:and|&)|['’](?:s|ve|re|ll|d|m|t)\b|\b(?:to date|over time|on file|on record)\b"
    r"|^print (?=out|all|the|your)|\b(?:folder|directory)\W*$",
    re.IGNORECASE,
)
ADVICE = re.compile(
    r"^(?:how (?!many|much)|where |when |why |(?:can|may|should|must) (?:i|we) (?!see|get|have|view|know))"
)
"""An opening that asks what to do, whatever words follow."""

TYPES: dict[str, tuple[MemoryType, ...]] = {
    **dict.fromkeys(
        _set("""
            mute muted mutes muting silence silenced silencing suppress suppressed suppressing hide hidden
            hiding ignored ignoring
        """),
        ("mute",),
    ),
    **dict.fromkeys(_set("incident incidents"), ("incident",)),
    **dict.fromkeys(_set("exception exceptions exemption exemptions"), ("exception",)),
    **dict.fromkeys(_set("preference preferences prefer"), ("preference",)),
    **dict.fromkeys(_set("decision decisions verdict verdicts"), ("decision",)),
    **dict.fromkeys(_set("reject rejected rejection rejections"), ("exception", "decision")),
}
MUTED = _set("mute muted mutes silenced suppressed")

USES: dict[str, Order] = {
    **dict.fromkeys(("reject", "dismiss", "overrul", "overridden", "ignor", "disput"), "rejected"),
    **dict.fromkeys(
        ("cite", "citat", "use", "violat", "break", "broken", "fire", "trigger", "flag"), "cited"
    ),
    "recal": "recalled",
    "hide": "hidden",
}
"""By stem."""
MUCH = _set("most often frequently top commonly lot keep keeps")
LITTLE = _set("never least rarely unused nobody not no")
AGES: dict[str, Order] = {
    **dict.fromkeys(_set("newest latest last recent recently lately"), "newest"),
    **dict.fromkeys(_set("oldest earliest first"), "oldest"),
}
OF_USE = _set("gets getting being people findings times up")

OF_FINDINGS = _set("finding findings comments categories types warnings suggestions")

PLACE_MARKS = _set("about for in under inside to on of from repo repository")
COMMON_FOLDERS = _set("""
    src lib app apps pkg cmd internal packages services test tests docs scripts bin config api web server
    client frontend backend tools db .github
""")
NOT_A_PLACE = re.compile(
    r"./.|ci/cd|ui/ux|tcp/ip|and/or|(?:async|try|if|read|input|get|date|ssl|tls|http)/.*"
)

LANGUAGE_NICKNAMES = _set("js ts py golang c++ c# bash node nodejs")
"""Other extensions are ordinary words too: log, lock, key, less."""
NOT_A_LANGUAGE = _set("make batch text json ini toml xml csv diff")
BESIDE_GO = MEMORY | _set("about for in on our")
