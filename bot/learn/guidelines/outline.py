"""A statement of a guideline file, and what the headings and lead-ins above it say about it."""

from dataclasses import dataclass, field, replace

from bot.learn.guidelines.rule_words import (
    DESCRIPTION,
    NEGATED,
    declares,
    defines,
    describes,
    ends_in_colon,
    has_substance,
    is_label,
    is_negative,
    is_preamble,
    is_reference_section,
    is_rules_section,
    only_announces,
    plain,
    split_lead,
    states_a_rule,
)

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
    """The words that introduce the lists which hold the block, such as "Never:"."""
    label: str | None = None
    """A lead-in such as "Problems to flag:", which only an item that is no sentence of its own needs."""
    all_rules: bool = False
    """Whether prose counts as a rule whatever its wording."""

    def under(self, level: int, heading: str) -> "GuideOutline":
        above = (each for each in self.headings if each[0] < level)
        return GuideOutline((*above, (level, heading[:_LONGEST_LEAD])), all_rules=self.all_rules)

    def introduced_by(self, lead: str) -> "GuideOutline":
        if not only_announces(lead):
            return self.led_by(lead)
        return replace(self, label=lead if is_label(lead) and not is_rules_section(lead) else None)

    def led_by(self, lead: str) -> "GuideOutline":
        return replace(self, leads=(*self.leads, split_lead(lead)[1][:_LONGEST_LEAD]))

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
        needed = [lead for lead in self.leads if not is_preamble(lead, text)]
        if self.label and is_rule and not states_a_rule(": ".join([*needed, text])):
            needed.insert(0, self.label)
        leads = (plain(lead).rstrip(" :.") for lead in (*governing[-1:], *needed))
        text = ": ".join([*leads, text]).replace("\\<!--", "<!--")
        heading, why = titles[-1] if titles else None, None if is_rule else DESCRIPTION
        return Guideline(text, line, heading, (), why, tuple(titles))
