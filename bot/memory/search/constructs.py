"""What code does, in the words that conventions use for it.

A rule says "error handling" where the code says `catch`, and neither a word match nor a small
embedding model makes that step alone.
"""

import re
from functools import cache

from bot.diffs.paths import is_test
from bot.memory.search.words import terms

_IN_TESTS = "tests test cases assertions coverage"
_LANGUAGES = "python javascript typescript java kotlin scala rust ruby php swift"

_IN_PATH = {
    r"\.(?:mdx?|rst|adoc|txt)$|(?:^|/)docs?/": "documentation docs writing examples clarity",
    r"\.github/|\.gitlab-ci|\.circleci|Jenkinsfile|(?:^|/)ci/": "CI workflow pipeline build",
    r"Dockerfile|docker-compose": "docker container image build",
    r"package\.json|requirements.*\.txt|pyproject|Cargo\.toml|go\.mod|Gemfile|pom\.xml|\.gradle|\.csproj": (
        "dependencies versions package"
    ),
    r"\.(?:ya?ml|toml|ini|cfg|conf|json|env|properties)$|[Cc]onfig|[Ss]ettings": "configuration settings",
    r"[Mm]igrat|\.sql$": "database migration schema",
    r"\.(?:[jt]sx|vue|svelte)$": "UI component",
    r"\.[jt]sx$": "React",
    r"\.(?:s?css|less)$": "CSS styles",
    r"\.(?:sh|bash|ps1)$": "shell script",
    r"\.(?:proto|graphql)$|openapi|(?:^|/)(?:api|routes|controllers)/": "API design",
    r"locales?/|i18n": "translation localization",
}

_IN_CODE = {
    r"\b(?:try|catch|except|rescue|throw|raise|panic|unwrap)\b|err != nil|Err\(|Error\(|Errorf": (
        "error handling exceptions messages"
    ),
    r"\b(?:null|nil|None|undefined|nullptr|Optional)\b|\?\.|\?\?|Option<": "null checks optional values",
    r"(?i:\blog(?:ger|ging)?[.(_])|console\.|\bprint(?:ln|f)?!?\(|\b(?:debug|warn|info)!?\(": (
        "logging log messages"
    ),
    r"\b(?:async|await|Promise|Future)\b|\.then\(": "async operations",
    r"(?i:mutex|atomic|semaphore|thread)|\b(?:R?[Ll]ock|synchronized|volatile|chan|go func|spawn)\b": (
        "concurrency thread safety locks race conditions"
    ),
    r"^\s*(?://|#\s|/\*|\*\s|\"\"\")|\s(?://|#)\s": "comments documentation",
    r"^\s*(?:import|from \S+ import|#include|using|use)\s|\brequire\(": "imports",
    r"\b(?:def|func|fn|fun|function|class|struct|interface|enum)\s+[\w(]": "naming descriptive names",
    r"\b(?:const|let|var|val)\s+\w|:=": "variable names",
    r"\b(?:public|pub|export)\s": "public API",
    r"\b(?:interface|type)\s+[A-Z]|\bas (?:any|unknown|[A-Z])|: (?:any|Any)\b|_cast<": "types type safety",
    r"^\s*(?:for|while|foreach)\b|\.(?:forEach|map|filter|reduce|sort)\(": "loops performance efficient",
    r"\belse\b|\belif\b|\bswitch\b|&&|\|\|": "conditional logic readability",
    r"\bassert|\bexpect\(|@Test|#\[test|(?i:\bmock)": "tests assertions",
    r"(?i:getenv|environ|\benv[.:\[])": "environment variables configuration",
    r"(?i:password|secret|credential|api_?key|\bauth|permission|sanitiz|encrypt)": "security sensitive",
    r"\b(?:SELECT|INSERT|UPDATE|DELETE|ALTER|CREATE TABLE)\b|\.(?:query|execute|where|findMany)\(": (
        "database SQL queries"
    ),
    r"\bfetch\(|\b(?:requests|axios|httpx?)\.|(?i:socket)": "HTTP network requests",
    r"\buse(?:State|Effect|Memo|Callback|Ref)\b": "React hooks state",
    r"className=|\bstyle=": "CSS styling",
    r"[=<>(,*]\s*\d{2,}\b": "magic numbers constants",
    r"(?i:deprecat)": "deprecation backward compatibility",
    r"\.(?:clone|copy|to_string|to_vec)\(|\b(?:malloc|alloc|memcpy)": "memory allocations copies",
    r"(?i:\.(?:close|dispose|free)\()|\b(?:defer|finally)\b": "resource cleanup",
    r"(?i:timeout|\bsleep|retry|retries)": "timeouts retries",
    r"(?i:datetime|timestamp|timezone)|\bDate[.(]": "dates time",
    r"(?i:\bprice|\bamount|currency|refund|invoice)": "money payments",
}

_PATH_SIGNS = [(re.compile(pattern), meaning) for pattern, meaning in _IN_PATH.items()]
_CODE_SIGNS = [(re.compile(pattern, re.MULTILINE), meaning) for pattern, meaning in _IN_CODE.items()]


def path_topics(path: str) -> list[str]:
    return [_IN_TESTS] * is_test(path) + [meaning for sign, meaning in _PATH_SIGNS if sign.search(path)]


def code_topics(code: str) -> list[str]:
    return [meaning for sign, meaning in _CODE_SIGNS if sign.search(code)]


@cache
def subjects() -> dict[str, float]:
    """The terms of every topic here, each with how surely its absence can be told from a file.

    A rule on CI or on Ruby is unlikely to matter in a file that is neither.
    """
    of_code = terms(" ".join(_IN_CODE.values()))
    of_paths = terms(" ".join([_IN_TESTS, *_IN_PATH.values(), _LANGUAGES]))
    return dict.fromkeys(of_code, 0.4) | dict.fromkeys(of_paths, 1.0)
