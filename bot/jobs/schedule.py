"""When the digest is due, by a cron expression in a time zone."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from apscheduler.triggers.cron import CronTrigger

from bot.errors import Refused

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")


def _weekdays(field: str) -> str:
    """Cron counts from Sunday and APScheduler from Monday, so spell the days out."""
    days: list[str] = []
    for part in field.lower().split(","):
        numbered = re.sub("[a-z]+", lambda name: str(_DAYS.index(name[0])), part)
        span, _, step = numbered.partition("/")
        first, _, last = ("0-6" if span == "*" else span).partition("-")
        stop = int(last or (6 if step else first)) or (7 if int(first) else 0)
        days += [_DAYS[day] for day in range(int(first), stop + 1, int(step or 1))]
    return ",".join(dict.fromkeys(days))


def digest_trigger(cron: str, timezone: str | None) -> CronTrigger:
    try:
        zone = ZoneInfo(timezone) if timezone else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refused("PRECEDENT_TIMEZONE is not a known zone. Use a name such as Europe/London.") from None
    try:
        minute, hour, day, month, weekday = cron.split()
        return CronTrigger(
            minute=minute, hour=hour, day=day, month=month, day_of_week=_weekdays(weekday), timezone=zone
        )
    except (ValueError, IndexError):
        raise Refused(
            "PRECEDENT_DIGEST_CRON is not valid. Give five cron fields, such as `0 9 * * mon`."
        ) from None


def latest_period(trigger: CronTrigger, after: datetime, now: datetime) -> datetime | None:
    """The last time that the digest fell due since `after`. Several missed periods make one digest."""
    latest = None
    while (due := trigger.get_next_fire_time(None, (latest or after) + timedelta(seconds=1))) and due <= now:
        latest = due.astimezone(now.tzinfo)
    return latest
