"""Errors meant for people: each message says what happened and what to do next."""


class PrecedentError(Exception):
    """The message is safe to show as it is."""


class Refused(PrecedentError):
    """The input or the request cannot be used. Trying again unchanged will not help."""


class NotAllowed(Refused):
    """This person may not do that here."""


class Conflict(Refused):
    """Someone else changed the record first."""


class Unavailable(PrecedentError):
    """A service or the disk failed. The same request may work later."""


class LedgerDown(Unavailable):
    """The database may answer again shortly, as after a restart of PostgreSQL."""
