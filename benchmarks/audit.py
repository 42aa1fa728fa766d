"""How long an audit and a digest take: `python -m benchmarks.audit`.

The audit runs 100 checks on 10,000 files copied from Python's standard library. No search server is needed.
"""

import argparse
import asyncio
import os
import sysconfig
import tempfile
import time
from collections.abc import Awaitable
from itertools import cycle, islice
from pathlib import Path

from bot.checks.by_name.derive import derive_check
from bot.clock import Clock
from bot.memory import editing
from bot.memory.drafts import Draft
from bot.memory.records import Scope, Viewer
from bot.upkeep.audit import audits
from bot.upkeep.audit.sources import Codebase
from bot.upkeep.digest import digests
from tests.harness.office import REPO, open_office
from tests.repos.scratch import Scratch

_MODULES = ("os", "os.path", "re", "sys", "time", "shutil", "random", "subprocess", "json", "pickle")
_LARGEST = 20_000
_NOUNS = ("invoice", "account", "session", "refund", "ledger", "coupon", "report", "shipment", "queue")
_VERBS = ["validate", "load", "store", "retry", "render", "parse", "merge", "batch", "expire", "publish"]
_HOW = ("in one transaction", "with a timeout", "through the shared client", "in a job", "behind a flag")


async def timed(label: str, work: Awaitable):
    before, start = sum(os.times()[:4]), time.monotonic()
    result = await work
    print(f"{label}: {time.monotonic() - start:.1f} s, {sum(os.times()[:4]) - before:.1f} CPU s", flush=True)
    return result


def checks(sources: list[bytes]) -> list[Draft]:
    """Ten functions of each module, from the most used to the least, so that many files must be parsed."""
    code, drafts = b"\n".join(sources), []
    for module in _MODULES:
        names = [f"{module}.{name}" for name in dir(__import__(module, fromlist=["_"])) if name[0].islower()]
        names.sort(key=lambda name: -code.count(f"{name}(".encode()))
        for name in (names * 2)[:: max(len(names) // 10, 1)][:10]:
            text = f"Never call `{name}()`."
            drafts.append(Draft(text, scope=Scope(REPO), check=derive_check(text, "python")))
    return drafts


async def audit(office, folder: Path, files: int) -> None:
    library = sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py"))
    own = (path for path in library if "site-packages" not in path.parts)
    sources = [path.read_bytes() for path in own if path.stat().st_size < _LARGEST]
    contents = {f"p{n // 100}/m{n}.py": data for n, data in enumerate(islice(cycle(sources), files))}
    scratch = Scratch(folder)
    scratch.stage(contents)
    await office.ledger.write(editing.insert, checks(sources), "bench", office.clock.now())
    print(f"{files:,} files, {sum(map(len, contents.values())) / 2**20:.0f} MB")
    for label in ("First audit", "After one edit"):
        report = await timed(label, audits.audit(office.caller(), Codebase.of_clone(scratch.clone(), REPO)))
        print(f"  {report.summary} {report.notes[0]}")
        scratch.write({"p0/m0.py": "import os\nos.getcwd()\n"})


async def digest(office, memories: int) -> None:
    texts = (
        f"{verb} each {noun} {how} ({n})."
        for n in range(99)
        for how in _HOW
        for noun in _NOUNS
        for verb in _VERBS
    )
    drafts = [
        Draft(text, scope=Scope(REPO, (f"services/s{n}/**",) if n % 5 == 0 else ()))
        for n, text in enumerate(islice(texts, memories))
    ]
    await office.ledger.write(editing.insert, drafts, "bench", office.clock.now())
    paths = [f"services/s{n}/m{k}.py" for n in range(0, memories, 5) for k in range(10)]
    work = digests.items(office.services, Viewer(), office.clock.now(), lambda _: paths)
    await timed(f"Digest of {len(drafts):,} memories, every fifth with its own folder", work)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--memories", type=int, default=5000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        async with open_office({"PRECEDENT_HOME": f"{folder}/one"}, Clock()) as office:
            await audit(office, Path(folder, "code"), arguments.files)
        async with open_office({"PRECEDENT_HOME": f"{folder}/two"}, Clock()) as office:
            await digest(office, arguments.memories)


if __name__ == "__main__":
    asyncio.run(main())
