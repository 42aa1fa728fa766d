"""The pattern of a check that goes by name: one or more of these, joined by ` or `.

time.sleep($$$)                    a call; `$_` as the last name is any member, as the first any receiver
datetime.now()                     a call with no arguments
subprocess.run($$$, shell=True)    a call with this argument
DateTime.Now                       any use of the name
import moment                      an import of the module, or of anything in it
use of moment                      the same, and calls of what was imported from it
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from bot.checks.parsing.imports import Segments, segments
from bot.errors import Refused

ANY = "$_"
_NAME = r"[\w$@#][\w$!?]*(?:(?:\.|::|->|:|\\)[\w$][\w$!?]*)*"
_MODULE = re.compile(r"(import|use of) ([\w@.~][\w@./\\:~-]*)")
_CODE = re.compile(rf"({_NAME})(?:\((|\$\$\$|\$\$\$, .+)\))?")


@dataclass(frozen=True, slots=True)
class NamePattern:
    kind: Literal["call", "name", "import", "package"]
    name: str
    argument: str | None = None
    """What a call must have to match. Empty for a call with no arguments."""

    def __str__(self) -> str:
        if self.kind == "call":
            arguments = {None: "$$$", "": ""}.get(self.argument, f"$$$, {self.argument}")
            return f"{self.name}({arguments})"
        return {"name": "", "import": "import ", "package": "use of "}[self.kind] + self.name

    @property
    def is_module(self) -> bool:
        return self.kind in ("import", "package")


@lru_cache(maxsize=4096)
def path_of(name: str) -> Segments:
    """The segments of a name in code, without sigils such as those of `$db`, `@Inject` and `println!`."""
    return tuple(part if part == ANY else plain(part) for part in segments(name))


def plain(word: str) -> str:
    return word.lstrip("$@#").rstrip("!?") or word


@lru_cache(maxsize=4096)
def targets_of(pattern: str) -> tuple[NamePattern, ...]:
    return tuple(_target(text.strip()) for text in pattern.split(" or "))


def _target(text: str) -> NamePattern:
    if (module := _MODULE.fullmatch(text)) and re.search(r"\w", module[2]):
        return NamePattern("import" if module[1] == "import" else "package", module[2])
    code = _CODE.fullmatch(text)
    if code is None or all(part == ANY for part in path_of(code[1])):
        raise Refused(
            f"“{text[:80]}” is not a name to look for. Write a call such as `time.sleep($$$)`, "
            "a name such as `DateTime.Now`, or `import moment`."
        )
    if code[2] is None:
        return NamePattern("name", code[1])
    return NamePattern("call", code[1], None if code[2] == "$$$" else code[2].removeprefix("$$$, "))
