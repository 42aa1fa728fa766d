"""A statement of a guideline file, and what the headings and lead-ins above it say about it."""

import re
from dataclasses import dataclass, field, replace

from bot.learn.guidelines.rule_words import (
    DESCRIPTION,
    NEGATED,
    declares,
    defines,
    describes,
    ends_in_colon,
    has_substance,
    is_negative,
    is_reference_section,
    is_rules_section,
    plain,
    states_a_rule,
)

# A longer lead-in is a paragraph in its own right, and would drown each rule that repeats it.
_LONGEST_LEAD = 300


@dataclass(frozen=True, slots=True)
class Guideline:
    text: str
    line: int
    heading: str | None = None
    paths: tuple[str, ...] = ()
    left_out: str | None = None
    """Why it is no rule."""
    titles: tuple[str, ...] = field(default=(), compare=False)
    """The headings above it, outermost first."""


@dataclass(frozen=True, slots=True)
class GuideOutline:
    """What the text around a block says about it."""

    headings: tuple[tuple[int, str], ...] = ()
    leads: tuple[str, ...] = ()
    all_rules: bool = False
    """Whether prose counts as a rule whatever its wording."""

    def under(self, level: int, heading: str) -> "GuideOutline":
        above = (each for each in self.headings if each[0] < level)
        return GuideOutline((*above, (level, heading[:_LONGEST_LEAD])), all_rules=self.all_rules)

    def led_by(self, lead: str) -> "GuideOutline":
        last_sentence = (
            lead if len(lead) <= _LONGEST_LEAD else re.split(r"\. (?=[A-Z])", lead)[-1][:_LONGEST_LEAD]
        )
        return replace(self, leads=(*self.leads, last_sentence))

    @property
    def is_reference(self) -> bool:
        """Whether lists here describe things, so that an item must read as a rule to count as one."""
        if any(map(is_reference_section, self.leads)) or any(map(describes, self.leads)):
            return True
        titles = [title for level, title in self.headings if level > 1 or len(self.headings) == 1]
        telling = [title for title in titles if is_reference_section(title) or is_rules_section(title)]
        return bool(telling) and is_reference_section(telling[-1])

    @property
    def among_rules(self) -> bool:
        titles = [*(title for _, title in self.headings[-2:]), *self.leads]
        return self.all_rules or (any(map(is_rules_section, titles)) and not self.is_reference)

    def takes_prose(self, text: str) -> bool:
        if states_a_rule(text):
            return True
        if self.is_reference or not has_substance(text):
            return False
        under_rules = (
            bool(self.headings) and self.headings[-1][0] > 1 and is_rules_section(self.headings[-1][1])
        )
        return (
            bool(self.leads)
            or (self.all_rules and not ends_in_colon(text))
            or (under_rules and declares(text))
        )

    def takes_item(self, text: str) -> bool:
        forbidden = any(map(is_negative, [*(title for _, title in self.headings), *self.leads]))
        if not forbidden and defines(text, among_rules=self.among_rules):
            return False
        return states_a_rule(text) or not self.is_reference

    def guideline(self, text: str, line: int, *, is_rule: bool = True) -> Guideline:
        titles = [title for _, title in self.headings]
        says_so_itself = not self.leads and NEGATED.match(text)
        governing = [title for title in titles if is_negative(title) and not says_so_itself]
        leads = (plain(lead).rstrip(" :.") for lead in (*governing[-1:], *self.leads))
        text = ": ".join([*leads, text]).replace("\\<!--", "<!--")
        heading, why = titles[-1] if titles else None, None if is_rule else DESCRIPTION
        return Guideline(text, line, heading, (), why, tuple(titles))
