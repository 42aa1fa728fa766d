"""The end date in a rule, such as "until March". Other ways of saying one are left to the model.

dateparser reads more, but is slow to load and takes "3.12" and "10 seconds" for dates.
"""

import calendar
import re
from datetime import UTC, datetime, timedelta

from bot.memory.periods import WEEKDAYS

_UNTIL = re.compile(
    r"\b(until|till?|through|thru|expires?|bis|hasta|jusqu['’](?:à|au|en)|até|fino al?|tot)\s+"
    r"(?:(?:the|on|zum|el)\s+)?(?P<end>(?:end of|ende|fin(?:ales)?(?: de)?)\s+(?:the |this )?)?"
    r"(?P<words>[^\n;()]{2,40})",
    re.IGNORECASE,
)
_MONTH_NAMES = (
    "january jan januar janvier enero janeiro gennaio januari",
    "february feb februar février febrero fevereiro febbraio februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maio maggio mei",
    "june jun juni juin junio junho giugno",
    "july jul juli juillet julio julho luglio",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre setembro settembre",
    "october oct oktober octobre octubre outubro ottobre",
    "november nov novembre noviembre novembro",
    "december dec dezember décembre diciembre dezembro dicembre",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_DAY = r"(\d{1,2})(?:st|nd|rd|th|er|\.)?"
_NAMED_DATE = re.compile(rf"(?:{_DAY} (?:of |de )?)?([^\W\d]+)\.?(?: {_DAY})?(?:,? (?:de )?(20\d\d))?")
_FURTHEST = timedelta(days=5 * 366)


def end_date(text: str, now: datetime) -> datetime | None:
    """A month alone ends as it starts, and a day as it closes."""
    for found in _UNTIL.finditer(text):
        words = found["words"].split()
        inclusive = bool(found["end"]) or found[1].lower() in ("through", "thru")
        for size in range(min(len(words), 4), 0, -1):
            phrase = " ".join(words[:size]).rstrip(".,!:")
            # In "until 2048 bytes are read", the year would not end its clause.
            ends_clause = size == len(words) or words[size - 1][-1] in ".,!:"
            if (ends_clause or not phrase.isdigit()) and (moment := _read(phrase, now, inclusive)):
                return moment if is_plausible(moment, now) else None
    return None


def is_plausible(moment: datetime, now: datetime) -> bool:
    return now < moment < now + _FURTHEST


def end_of_day(moment: datetime) -> datetime:
    return datetime(moment.year, moment.month, moment.day, 23, 59, 59, tzinfo=UTC)


def _month(year: int, month: int, inclusive: bool) -> datetime:
    first = datetime(year, month, 1, tzinfo=UTC)
    return end_of_day(first.replace(day=calendar.monthrange(year, month)[1])) if inclusive else first


def _read(phrase: str, now: datetime, inclusive: bool) -> datetime | None:
    phrase = phrase.lower()
    ends = {"month": now.month, "quarter": (now.month + 2) // 3 * 3, "year": 12}
    if inclusive and phrase in ends:
        return _month(now.year, ends[phrase], True)
    if inclusive and phrase == "week":
        return end_of_day(now + timedelta(days=6 - now.weekday()))
    if quarter := re.fullmatch(r"q([1-4])(?: (20\d\d))?", phrase):
        month = int(quarter[1]) * 3 - (0 if inclusive else 2)
        moment = _month(int(quarter[2] or now.year), month, inclusive)
        return moment if quarter[2] or moment > now else _month(now.year + 1, month, inclusive)
    if re.fullmatch(r"20\d\d", phrase):
        return _month(int(phrase), 12 if inclusive else 1, inclusive)
    if phrase in ("next month", "next year"):
        is_year = phrase == "next year"
        month = (12 if inclusive else 1) if is_year else now.month % 12 + 1
        return _month(now.year + (is_year or now.month == 12), month, inclusive)
    phrase = phrase.removeprefix("next ")
    if phrase in (*WEEKDAYS, "week", "tomorrow"):
        weekday = WEEKDAYS.index(phrase) if phrase in WEEKDAYS else 0
        days = 1 if phrase == "tomorrow" else (weekday - now.weekday() - 1) % 7 + 1
        return end_of_day(now + timedelta(days=days))
    try:
        return _calendar_date(phrase, now, inclusive)
    except ValueError:
        return None


def _calendar_date(phrase: str, now: datetime, inclusive: bool) -> datetime | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", phrase):
        return end_of_day(datetime.fromisoformat(phrase))
    found = _NAMED_DATE.fullmatch(phrase)
    if not found or found[2] not in _MONTHS:
        return None
    month, day = _MONTHS[found[2]], found[1] or found[3]
    for year in [int(found[4])] if found[4] else (now.year, now.year + 1):
        moment = (
            end_of_day(datetime(year, month, int(day), tzinfo=UTC)) if day else _month(year, month, inclusive)
        )
        if moment > now:
            break
    return moment
