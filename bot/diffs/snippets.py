"""Code with no diff header: bare +/- lines, or a plain snippet. Neither has a path or line numbers."""

import re
import textwrap
from contextlib import suppress

from bot.diffs.draft import DraftFile
from bot.diffs.fences import TextBlock, margin_width
from bot.diffs.hunks import is_bullet, recounted
from bot.diffs.languages import canonical_language, is_source
from bot.errors import Refused

# The language of code that comes with no file name, and whether a line is code at all.


_SIGNS = {
    "python": (
        r"^(?:async )?def \w+\(",
        r"^(?:from [\w.]+ import |import [\w.]+(?: as \w+|(?:, \w+)*)$)",
        r"^(?:if|elif|for|while|with|class|except|try|else|finally)\b[^{};]*:$",
        r"\bself\.\w|\b(?:None|True|False)\b|\b__\w+__\b",
        r"^\"\"\"|\bf[\"']|^(?:raise \w+\(|pass$|print\()|\bis not\b|\blambda\b",
    ),
    "javascript": (
        r"^(?:export )?(?:const|let|var) [\w{\[][^=]*= ",
        r"\bfunction\b ?\*?\w* ?\([^$]|\) => |\w => ",
        r"[=!]==|\bconsole\.\w+\(|\brequire\(['\"]|\b(?:document|window|JSON|module)\.\w|\bundefined\b",
        r"^import .* from ['\"]|^export (?:default|async|function|class)\b",
    ),
    "go": (
        r"^func (?:\(\w+ \*?\w+\) )?\w+\(",
        r"\w := ",
        r"^package \w+$|^import [(\"]|^type \w+ (?:struct|interface)",
        r"\b[!=]= nil\b| [!=]= nil\b|\bfmt\.\w+\(|^defer ",
    ),
    "java": (
        r"^(?:public|private|protected) (?:static |final )*(?:class|void|int|boolean|[A-Z][\w<>\[\], ]*) \w+",
        r"\bSystem\.(?:out|err)\.|^@Override|\bthrows \w|\.printStackTrace\(",
        r"^(?:import|package) [\w.*]+;",
        r"^(?:final )?[A-Z][a-z]\w*(?:<.*>)? \w+ = .*;$",
    ),
    "csharp": (r"^using [A-Z][\w.]*;|^namespace [A-Z]", r"\bConsole\.Write|\{ get;", r"\basync Task\b"),
    "ruby": (
        r"^end$",
        r"^def [\w.]+[?!]?$|\bdo(?: \|.*\|)?$",
        r"^(?:puts|require|elsif|unless|attr_\w+) ",
        r"^@\w+ = ",
    ),
    "rust": (
        r"^(?:pub )?(?:async )?fn \w+",
        r"\blet mut\b|&mut |&self\b|\.unwrap\(\)",
        r"\w!\(|^use \w+::|^impl\b",
    ),
    "php": (r"^<\?php", r"^\$\w+ = .*;$|\$\w+->", r"\bfunction \w+\(\$|\$_(?:GET|POST)"),
    "c": (r"^#include [<\"]", r"^(?:static )?(?:int|void|char) \*?\w+\(", r"\b(?:printf|malloc|sizeof)\("),
    "shell": (
        r"^(?:fi|done|esac)$|; (?:then|do)$",
        r"^(?:echo|export|sudo|curl|rm|cd|set -\w+|mkdir|chmod)\b(?! ?[=(])(?!.*[{;]$)",
        r"\"\$[\w{(]|^\w+=\$\(",
    ),
    "sql": (
        r"^(?i:select\b.*\bfrom \w+(?: \w+)?(?:;| where\b| join\b|$)|insert into|delete from|update \w+ set)",
        r"^(?i:(?:create|alter|drop) (?:table|index|view))|^(?:SELECT|FROM|WHERE|JOIN|ORDER BY|GROUP BY)\b",
    ),
    "html": (r"^<(?:!DOCTYPE|html|div|span|p|a|script|ul|li|form|body)\b", r"^</\w+>$"),
}
_TYPES = re.compile(
    r"[\w)?]: (?:string|number|boolean|void|any|unknown|Promise<)|^(?:export )?interface \w+ \{", re.M
)
_SHEBANG = re.compile(r"#!\S*?(?:env +)?\b(python|node|ruby|perl|(?:ba|z|k)?sh)[\d.]*\b")
_INTERPRETERS = {"python": "python", "node": "javascript", "ruby": "ruby", "perl": "perl"}
_STATEMENT = re.compile(r"^(?:[\w.\[\], ]+ [-+]?= .+|(?:return |await )?[\w.]+\(.*\))$", re.M)
_BRACES = re.compile(r"[;{]$|^//", re.M)

_CODE = re.compile(
    r"[\w.$@\[\]\"']+(?:, \w+)*(?:: [\w\[\]|, .]+)? ?(?:[-+*/|:]?=) ?[^\s=].*"
    r"|(?:(?:return|await|new|raise|throw|yield|assert|go|defer) )?[\w.$:>!-]+\(.*[(),;{:]"
    r"|(?:if|elif|for|while|with|except|class|def|async|try|else|finally|match|case)\b"
    r"(?:.*[(\[=<>_.].*|(?: \w+){0,4}):"
    r"|.*[{};]|[)\]}][)\]},;]*|@[\w.]+(?:\(.*)?|(?:#!|#include|//|/\*|\"\"\"|<\?|</?\w+[ >]).*"
    r"|(?:import|package|use|require) \S+(?: as \w+)?|from [\w.]+ import .+|return(?: \S+)?"
    r"|end|fi|done|pass|break|continue|def \w.*|.*; (?:then|do)|.* do \|.*\|"
    r"|(?:const|let|var|val) \w+.* = .+|(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|FROM|WHERE) .+"
    r"|(?:echo|export|sudo|curl|rm|chmod|eval) .*(?:[$|/=]| -).*"
)
_LITERAL = re.compile(r"\"[^\"]*\"|'[^']*'|`[^`]*`|(?:#|//) .*")
_SENTENCE = re.compile(r"(?:\b[A-Za-z']+,? ){5}|\?$")
_KEYWORD = re.compile(
    r"\b(?:if|else|for|in|not|and|or|is|as|import|public|private|static|final|async|[A-Z]{2,})\b"
)


def guess_language(lines: list[str]) -> str | None:
    if language := shebang_language(lines[0] if lines else ""):
        return language
    text = "\n".join(line.strip()[:200] for line in lines[:400])
    scores = {name: sum(bool(re.search(s, text, re.M)) for s in signs) for name, signs in _SIGNS.items()}
    best = max(scores, key=lambda name: scores[name])
    if _TYPES.search(text) and scores["javascript"] >= scores[best]:
        return "typescript"
    if scores[best]:
        return best
    if not _STATEMENT.search(text.replace(";\n", "\n").removesuffix(";")):
        return None
    # Bare calls and assignments are valid in many languages; these two read them alike.
    return "javascript" if _BRACES.search(text) else "python"


def shebang_language(line: str) -> str | None:
    shebang = _SHEBANG.match(line[:200])
    return _INTERPRETERS.get(shebang[1], "shell") if shebang else None


def is_code(line: str) -> bool:
    line = line.strip()
    line = line if len(line) <= 200 else line[:150] + line[-50:]
    if not _CODE.fullmatch(line) and not _CODE.fullmatch(re.sub(r"\s+(?:#|//) .*", "", line)):
        return False
    return line.startswith(('"""', "/*")) or not _SENTENCE.search(_KEYWORD.sub("0", _LITERAL.sub("0", line)))


_SAMPLE = 400
_PROSE = re.compile(r"(?:[A-Za-z][\w'’]*+[,.!?:]*+(?: ++|$))(?:[^\s=;{}]++ *+)*+")
# One line with no fence needs a call or an assignment near its start: "done" is also a word.
_ONE_LINER = re.compile(r"(?:(?:return|const|let|var|await|if|def) )?[\w.$\[\]\"']++(?:\(| ?:?=)")
_CODE_WORD = re.compile(r"^(?:from|import|var|type|class|return|raise|throw|del|assert|eval|exec) |\w[(\[]")
_COMMENT = ("#", "//", "*", "--", "/*")


def read_snippet(block: TextBlock, language: str | None) -> DraftFile | None:
    """None when the block is prose. `language` is what a file name suggested."""
    with suppress(Refused):
        language = canonical_language(block.info) if block.info else language
    if language in ("text", "diff") or (language == "markdown" and not block.fenced):
        language = None
    if marked := marked_lines(block.lines):
        return DraftFile(hunks=[recounted(marked)], language_hint=language)
    lines = block.lines if block.fenced or language else _without_prose(block.lines)
    named = language is not None and (block.fenced or is_source(language))
    if not any(line.strip() for line in lines) or not (named or _is_mostly_code(lines, block.fenced)):
        return None
    code = textwrap.dedent("\n".join(lines)).strip("\n").split("\n")
    return DraftFile(hunks=[recounted(["+" + line for line in code])], language_hint=language)


def marked_lines(lines: list[str], *, amid_prose: bool = False) -> list[str] | None:
    """The lines of a hunk that lost its header, or None if they are not that."""
    lines = _without_margin(_without_prose(lines))
    changed = [line for line in lines if line[:1] in ("+", "-") and line[1:].strip("+- ")]
    if not any(not is_bullet(line) and _is_change(line) for line in changed[:_SAMPLE]):
        return None
    # Chat trims the first line, so that one may have lost its space.
    unmarked = sum(line[:1] not in ("+", "-", " ", "", "\\") for line in lines[1:])
    adds = any(line[0] == "+" for line in changed)
    if unmarked and not amid_prose and (not adds or unmarked > 3 * len(changed)):
        return None
    return [line if line[:1] in ("+", "-", " ") else " " + line for line in lines if line[:2] != "\\ "]


def _is_change(line: str) -> bool:
    if line[0] == "-" and line[1:2] in ("-", " ") and line[2:3] != " ":
        return False  # An SQL comment or a YAML item.
    return is_code(line[1:]) or line[1:3] == "  " or (line[0] == "+" and line[1].isalpha())


def _without_margin(lines: list[str]) -> list[str]:
    rest = [line for line in lines[1:] if line.strip(" \t>")] or lines
    width = min(map(margin_width, rest), default=0)
    return [line[width:] if not line[:width].strip(" \t>") else line for line in lines]


def _without_prose(lines: list[str]) -> list[str]:
    """Without the words that introduce and follow an unfenced paste."""
    start, end = 0, len(lines)
    while start < end and _is_prose(lines[start]):
        start += 1
    while end > start and _is_prose(lines[end - 1]):
        end -= 1
    return lines[start:end]


def _is_prose(line: str) -> bool:
    if not line.strip() or is_bullet(line):
        return True
    # In doubt a line stays: a stray sentence costs less than code that nobody read.
    doubtful = _CODE_WORD.search(line) and not line.rstrip().endswith(("?", ":", ".", "!"))
    return bool(_PROSE.fullmatch(line)) and not is_code(line) and not doubtful


def _is_mostly_code(lines: list[str], fenced: bool) -> bool:
    sample = [line for line in lines[:_SAMPLE] if line.strip() and not line.lstrip().startswith(_COMMENT)]
    code = sum(map(is_code, sample))
    if fenced:
        return code * 5 >= len(sample) > 0 or guess_language(sample) is not None
    if len(sample) == 1 and not _ONE_LINER.match(sample[0].strip()):
        return False
    indented = sum(line[0] in " \t" and not is_code(line) for line in sample)
    return code > 0 and code * 2 >= len(sample) - indented and code * 6 >= len(sample)
