"""How a request to the model fails, named for what the caller should do about it."""

from datetime import UTC, datetime

from bot.errors import PrecedentError


class ModelError(PrecedentError):
    """`tokens` is what the call spent before it failed."""

    def __init__(self, message: str, *, tokens: int = 0) -> None:
        super().__init__(message)
        self.tokens = tokens


class TooLarge(ModelError):
    """Send less. Waiting will not help."""

    def __init__(self, message: str = "The request is too large for the model. Send less at a time.") -> None:
        super().__init__(message)


class CutOff(ModelError):
    """The reply ran out of room. Send less, so that there is less to say."""

    def __init__(self, tokens: int = 0) -> None:
        super().__init__("The model's reply was cut off. Send less at a time.", tokens=tokens)


class MustWait(ModelError):
    """Ask again at `until`. Nothing stays reserved."""

    def __init__(self, until: datetime) -> None:
        super().__init__(
            f"The model's rate limit is used up until {until.astimezone(UTC):%H:%M UTC on %d %b}. "
            "Try again then, or move to a plan with a higher limit."
        )
        self.until = until

    def __reduce__(self) -> tuple[object, ...]:
        # A durable workflow pickles what a step raises, and the default would pass the message as `until`.
        return type(self), (self.until,), self.__dict__


class BadSetup(ModelError):
    """Stop asking: every request fails until someone changes a setting."""


class RequestFailed(ModelError):
    """This request failed despite retries. Another may work."""
