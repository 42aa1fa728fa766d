"""The end date in a rule, such as "until March"."""

import calendar
import re
from datetime import UTC, datetime, timedelta

_UNTIL = re.compile(
    r"\b(until|till?|through|thru|expires?|bis|hasta|jusqu['’](?:à|au|en)|até|fino al?|tot)\s+"
    r"(?:(?:the|on|zum|el)\s+)?(?P<end>(?:end of|ende|fin(?:ales)?(?: de)?)\s+(?:the |this )?)?"
    r"(?P<words>[^\n;()]{2,40})",
    re.IGNORECASE,
)
_LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl"]
_FURTHEST = timedelta(days=5 * 366)


def end_date(text: str, now: datetime) -> datetime | None:
    """A month alone ends as it starts, and a day as it closes. Slow the first time: use a thread."""
    for found in _UNTIL.finditer(text):
        words = found["words"].split()
        inclusive = bool(found["end"]) or found[1].lower() in ("through", "thru")
        for size in range(min(len(words), 4), 0, -1):
            phrase = " ".join(words[:size]).rstrip(".,!:")
            # In "until 5 attempts fail" and "through 2 proxies", the date would not end its clause.
            ends_clause = size == len(words) or words[size - 1][-1] in ".,!:"
            if (ends_clause or len(phrase) > 3) and (moment := _read(phrase, now, inclusive)):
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
    # A bare number, a version or a time of day is no date.
    if re.fullmatch(r"v?\d+(?:\.\d+)?|.*\d:\d\d.*|\d+ ?(?!st|nd|rd|th)[a-z]{1,2}|\d+ \w+s", phrase):
        return None
    return _parsed(re.sub(r"^next (?!week|month|year)", "", phrase), now, inclusive)


def _parsed(phrase: str, now: datetime, inclusive: bool) -> datetime | None:
    from dateparser.date import DateDataParser

    settings = {
        "PREFER_DATES_FROM": "future",
        "RELATIVE_BASE": now.replace(tzinfo=None),
        "RETURN_TIME_AS_PERIOD": True,
    }
    read = DateDataParser(languages=_LANGUAGES, settings=settings).get_date_data(phrase)
    moment: datetime | None = read.date_obj
    if moment is None or read.period == "time" or moment.date() == now.date():
        return None
    if read.period == "year":
        return _month(moment.year, 12 if inclusive else 1, inclusive)
    return _month(moment.year, moment.month, inclusive) if read.period == "month" else end_of_day(moment)
