"""Words of the trade that mean much the same, which a small general-purpose embedding model does not know."""

import re
from collections import defaultdict
from functools import cache

from bot.memory.search.words import stem

_FAMILIES = """
pr pull mr
db database sql postgres mysql
schema migration migrate ddl
auth authentication login signin session oauth
authorization permission rbac role
secret credential password token vault
pii privacy personal gdpr
encrypt encryption tls ssl https crypto
xss sanitize escape
injection parameterized parameters
i18n l10n localization internationalization translation locale
a11y accessibility aria alt
docs documentation docstring document readme
config configuration settings
env environment
dependency library package deps
deploy deployment release ship rollout
ci pipeline workflow
k8s kubernetes helm pod
docker container dockerfile
iac infrastructure terraform
outage incident downtime postmortem
idempotent idempotency duplicate twice double
money price currency cents amount
payment charge billing refund invoice
date time timestamp timezone utc datetime
error exception failure catch
log logger logging print
metrics monitoring telemetry observability tracing
concurrency thread race mutex lock deadlock
async asynchronous await promise
job worker task queue cron
performance slow latency speed fast
throttle throttling ratelimit quota
paginate pagination paging cursor
api endpoint route
deprecate deprecation breaking compatibility
flag toggle
mock stub fake
flaky intermittent nondeterministic
css stylesheet styling
color colour
license licence
shell bash
regex regexp
upload attachment
delete remove removal
bool boolean
ticket issue jira
format formatter lint linter indentation
"""


@cache
def _kin() -> dict[str, set[str]]:
    kin: dict[str, set[str]] = defaultdict(set)
    for family in _FAMILIES.strip().split("\n"):
        stems = {stem(word) for word in family.split()}
        for term in stems:
            kin[term] |= stems
    return kin


def related(term: str) -> set[str]:
    return _kin().get(term, set())


_SHORT_FORMS = {
    "pr": "pull request", "mr": "merge request", "db": "database", "k8s": "kubernetes", "env": "environment",
    "i18n": "translation", "l10n": "translation", "a11y": "accessibility", "dep": "dependency",
    "perf": "performance", "prod": "production", "ctx": "context", "cred": "credential",
    "iac": "infrastructure as code", "ci": "continuous integration", "tz": "time zone", "arg": "argument",
    "param": "parameter", "var": "variable", "func": "function", "fn": "function", "lib": "library",
    "txn": "transaction", "regex": "regular expression", "doc": "documentation", "pii": "personal data",
}  # fmt: skip


def spelled_out(text: str) -> str:
    """Each abbreviation followed by its long form, since a memory may use either."""

    def both(word: re.Match[str]) -> str:
        long_form = _SHORT_FORMS.get(word[0].lower().removesuffix("s")) or _SHORT_FORMS.get(word[0].lower())
        return f"{word[0]} ({long_form})" if long_form else word[0]

    return re.sub(r"\w+", both, text)
