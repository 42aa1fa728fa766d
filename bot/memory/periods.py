"""Past spans of time as people write them: "this week", "since March", "2026-03-01". Days are UTC's."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from bot.errors import Refused

_MONTHS = ("january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
           "november", "december")  # fmt: skip
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6,
            "seven": 7, "eight": 8, "nine": 9, "ten": 10, "twelve": 12}  # fmt: skip
_DAYS = {"day": 1, "week": 7, "fortnight": 14, "sprint": 14, "month": 30, "quarter": 91, "year": 365}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

_UNIT = "|".join(_DAYS)
_AMOUNT = rf"(?:a )?(\d{{1,4}}|{'|'.join(_NUMBERS)})(?: of)?"
_MONTH = f"({'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)})"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (\d{4}))?"
_ONE_DAY = timedelta(days=1)

_Span = tuple[date, date]
"""Its first day, and the day after its last."""


@dataclass(frozen=True, slots=True)
class Period:
    since: date | None = None
    before: date | None = None

    def covers(self, day: date) -> bool:
        return (self.since is None or day >= self.since) and (self.before is None or day < self.before)


def _day(day: date) -> _Span:
    return day, day + _ONE_DAY


def _months(year: int, month: int, length: int = 1) -> _Span:
    first, after = (
        date(year + (number - 1) // 12, (number - 1) % 12 + 1, 1) for number in (month, month + length)
    )
    return first, after


def _calendar(today: date, which: str, unit: str) -> _Span:
    back = which != "this"
    if length := _MONTHS_IN.get(unit):
        return _months(today.year, today.month - (today.month - 1) % length - back * length, length)
    monday = today - timedelta(days=today.weekday() + 7 * back)
    return monday, monday + timedelta(days=7)


def _rolling(today: date, amount: str | None, unit: str) -> _Span:
    number = int(amount) if amount and amount.isdigit() else _NUMBERS.get(amount or "", 1)
    days = -(-number // 24) if unit == "hour" else number * _DAYS[unit]
    return today - timedelta(days=days), today + _ONE_DAY


def _ago(today: date, amount: str, unit: str) -> _Span:
    """Nobody means the very day by "two months ago", so it takes half a unit on each side."""
    then, slack = _rolling(today, amount, unit)[0], timedelta(days=_DAYS[unit] // 2)
    return then - slack, then + slack + _ONE_DAY


def _named(today: date, name: str, day: str | None, year: str | None) -> _Span:
    """With no year, the latest such month or day."""
    month = next(number for number, full in enumerate(_MONTHS, 1) if full.startswith(name))
    latest = int(year) if year else today.year - ((month, int(day or 1)) > (today.month, today.day))
    return _day(date(latest, month, int(day))) if day else _months(latest, month)


def _weekday(today: date, last: str | None, name: str) -> _Span:
    back = (today.weekday() - WEEKDAYS.index(name)) % 7
    return _day(today - timedelta(days=back or (7 if last else 0)))


_FORMS: dict[str, Callable[..., _Span]] = {
    r"(\d{4}-\d\d-\d\d)(?:t[\d:.+z-]+)?": lambda _, day: _day(date.fromisoformat(day)),
    r"(\d{4})-(0[1-9]|1[0-2])": lambda _, year, month: _months(int(year), int(month)),
    r"today|this (?:morning|afternoon|evening)": _day,
    r"yesterday|last night": lambda today: _day(today - _ONE_DAY),
    rf"(?:the |this )?(?:last|past) {_AMOUNT} ({_UNIT}|hour)s?": _rolling,
    rf"(?:the last|(?:the |this )?past)() ({_UNIT})": _rolling,
    r"(?:this|last)() (fortnight|sprint)": _rolling,
    r"(this|last) (week|month|quarter|year)": _calendar,
    rf"{_AMOUNT} ({_UNIT})s? ago": _ago,
    rf"(last )?({'|'.join(WEEKDAYS)})": _weekday,
    rf"(?:the )?{_DAY} (?:of )?{_MONTH}{_YEAR}": lambda today, day, name, year: _named(
        today, name, day, year
    ),
    rf"(?:last )?{_MONTH}(?: {_DAY})?{_YEAR}": _named,
    rf"q([1-4]){_YEAR}": lambda today, number, year: _months(int(year or today.year), int(number) * 3 - 2, 3),
    r"(20\d\d)": lambda _, year: _months(int(year), 1, 12),
}
_LEAD = r"(?:(since|after|before|until|between|from|in|on|during|over|within|for) )?"
_NEEDS_A_LEAD = re.compile(rf"{_MONTH}|\d+|q\d|{'|'.join(WEEKDAYS)}")
"""Alone, "may" and "2000" are seldom dates."""


def _span_at(text: str, start: int, today: date) -> tuple[_Span, int] | None:
    for form, read in _FORMS.items():
        if found := re.compile(rf"(?:{form})(?:['’]s)?(?![\w/-])").match(text, start):
            try:
                return read(today, *found.groups()), found.end()
            except (ValueError, OverflowError):
                return None
    return None


def find_period(text: str, today: date) -> tuple[Period, slice] | None:
    """The first period in a sentence, and where it stands."""
    # `lower` changes the length of some letters, which would shift the slice.
    text = re.sub("[A-Z]", lambda letter: letter[0].lower(), text)
    for lead in re.finditer(rf"(?<![\w/#.-]){_LEAD}(?=\w)", text):
        if not (found := _span_at(text, lead.end(), today)):
            continue
        (first, after), end = found
        if not lead[1] and _NEEDS_A_LEAD.fullmatch(text, lead.end(), end):
            continue
        joint = re.compile(" (?:and|to|until) ").match(text, end)
        if joint and (second := _span_at(text, joint.end(), today)):
            return Period(min(first, second[0][0]), max(after, second[0][1])), slice(lead.start(), second[1])
        open_ended = {"since": Period(first), "after": Period(after)}
        open_ended |= {"before": Period(None, first), "until": Period(None, after)}
        whole = Period(first, after if after <= today else None)
        return open_ended.get(lead[1], whole), slice(lead.start(), end)
    return None


def parse_day(text: str, today: date) -> date:
    """The first day of a period that is given on its own, as in `--since 2w`."""
    said = text.strip().lower()
    if short := re.fullmatch(r"(\d{1,3}) ?(d|w|m|y)(?:ays?|eeks?|onths?|ears?)?(?: ago)?", said):
        return _rolling(today, short[1], next(unit for unit in _DAYS if unit[0] == short[2]))[0]
    if (found := _span_at(said, 0, today)) and found[1] == len(said):
        return found[0][0]
    raise Refused(f"I cannot read {text[:40]!r} as a date. Write it as 2026-03-01, 7d, 2w or March.")
