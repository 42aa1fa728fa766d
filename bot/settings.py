"""Settings, from the environment or a `.env` file in the current folder."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.errors import Refused
from bot.kinds import Voice


def _web_address(value: str) -> str:
    if not value.startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    return value


_Address = Annotated[str, AfterValidator(_web_address)]


def _named(variable: str, default: Any = None) -> Any:
    return Field(default, validation_alias=variable)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PRECEDENT_", env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    home: Path = Field(default_factory=lambda: user_data_path("precedent", appauthor=False))
    database_url: SecretStr | None = None

    slack_bot_token: SecretStr | None = _named("SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = _named("SLACK_APP_TOKEN")
    slack_api_url: _Address = _named("SLACK_API_URL", "https://slack.com/api/")
    admins: str = ""
    allow_outsiders: bool = False
    max_waiting: int = Field(default=200, ge=1)

    groq_api_key: SecretStr | None = _named("GROQ_API_KEY")
    groq_base_url: _Address | None = _named("GROQ_BASE_URL")
    model: str = "openai/gpt-oss-120b"
    tokens_per_minute: int | None = Field(default=None, ge=1000)
    review_tokens: int = Field(default=60_000, ge=2000)
    rule_tokens: int = Field(default=6000, ge=100)
    price_in: float | None = Field(default=None, ge=0)
    price_out: float | None = Field(default=None, ge=0)
    voice: Voice = "pragmatic"
    reasoning_effort: Literal["none", "low", "medium", "high"] | None = None
    min_confidence: float = Field(default=0.6, ge=0, le=1)
    context: bool = True

    hindsight_url: _Address | None = _named("HINDSIGHT_URL")
    hindsight_api_key: SecretStr | None = _named("HINDSIGHT_API_KEY")
    answer_similarity: float = Field(default=0.3, ge=0, le=1)
    twin_similarity: float = Field(default=0.6, ge=0, le=1)

    github_token: SecretStr | None = _named("GITHUB_TOKEN")
    github_api_url: _Address = _named("GITHUB_API_URL", "https://api.github.com")
    gitlab_token: SecretStr | None = _named("GITLAB_TOKEN")
    gitlab_url: _Address = _named("GITLAB_URL", "https://gitlab.com")
    gitea_token: SecretStr | None = _named("GITEA_TOKEN")
    gitea_url: _Address | None = _named("GITEA_URL")

    github_app_id: str | None = _named("GITHUB_APP_ID")
    github_app_key: SecretStr | None = _named("GITHUB_APP_KEY")

    watch_seconds: float = Field(default=60, ge=0.1, le=86_400)
    watch_tokens: int = Field(default=500_000, ge=0)

    mirrors: bool = True
    mirror_mb: int = Field(default=500, ge=1)
    mirror_days: int = Field(default=14, ge=0)

    digest_cron: str = "0 9 * * mon"
    timezone: str | None = None
    stale_days: int = Field(default=90, ge=0)
    age_incidents: bool = False
    diff_days: int = Field(default=30, ge=0)

    health_port: int | None = Field(default=None, ge=1, le=65535)
    health_host: str = "127.0.0.1"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("log_level", "voice", "reasoning_effort", mode="before")
    @classmethod
    def _any_case(cls, value: str | None) -> str | None:
        return value and value.lower()

    def credentials(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value().strip() if secret else None


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        variable = name if name.isupper() else f"PRECEDENT_{name.upper()}"
        reason = problem["msg"].removeprefix("Value error, ")
        raise Refused(
            f"{variable} is not valid ({reason}). Correct it in the environment or in .env."
        ) from None
    except (UnicodeDecodeError, OSError):
        raise Refused("The .env file in this folder cannot be read. Save it as UTF-8 text.") from None
