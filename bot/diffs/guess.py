"""The language of code that comes with no file name, and whether a line is code at all."""

import re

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
