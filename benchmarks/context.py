"""How much time context adds to a review of a mirrored repository. The target is under 1 s.

python -m benchmarks.context                  10,000 generated files, served by `git http-backend`
python -m benchmarks.context --clone FOLDER   the last commits of a real clone
"""

import argparse
import asyncio
import resource
import statistics
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from bot.errors import Refused
from bot.repos.clone import Clone
from bot.repos.mirrors import Mirrors, Remote
from bot.review.context.gather import gather_context
from tests.fakes.git_server import GitServer
from tests.repos.scratch import Scratch, files_of

CHANGED_FILES = 10
FUNCTIONS = 20
RUNS = 7


def cpu_seconds():
    """With git's."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@contextmanager
def timed(times):
    wall, cpu = time.perf_counter(), cpu_seconds()
    yield
    times.append((time.perf_counter() - wall, cpu_seconds() - cpu))


def report(label, times):
    wall, cpu = zip(*times, strict=True)
    print(
        f"{label} (n={len(times)}): CPU median {statistics.median(cpu):.2f} s, worst {max(cpu):.2f} s; "
        f"wall median {statistics.median(wall):.2f} s"
    )


def module(number, count, edited=False):
    """About 7 KB. It calls the next module, and defines a name that every module defines."""
    other = (number + 1) % count
    lines = [f"from app.part{other // 100} import unit{other}", "", "def run(order):", "    return order"]
    for step in range(FUNCTIONS):
        changed = edited and step % 7 == 0
        lines += ["", "", f"def step_{number}_{step}(order{', user' if changed and not step else ''}):"]
        lines += [f"    total_{n} = order.get('amount_{n}') * {number + n}" for n in range(6)]
        lines += [f"    return run(unit{other}.step_{other}_{step}(order{' or None' if changed else ''}))"]
    return f"app/part{number // 100}/unit{number}.py", "\n".join(lines) + "\n"


def kinds(contexts):
    return Counter(snippet.kind for file in contexts for hunk in file.hunks for snippet in hunk)


async def generated(folder, count):
    repo = Scratch(folder / "forge/big")
    repo.git("config", "gc.auto", "0")
    # The fake server sends nothing until the whole pack is made, and looking for deltas takes it a minute.
    repo.git("config", "pack.window", "0")
    repo.commit(dict(module(number, count) for number in range(count)))
    edits = (module(number, count, edited=True) for number in range(0, count, count // CHANGED_FILES))
    sha = repo.commit(dict(edits))
    files = files_of(repo.clone().between("HEAD~1..HEAD"))
    mirrors, first, times = Mirrors(folder / "mirrors"), [], []
    with GitServer(folder / "forge") as server:
        remote = Remote(f"{server.url}/big", server.user, server.token)
        with timed(first):
            await mirrors.tree(remote, "refs/heads/main", sha)
        for _ in range(RUNS):
            with timed(times):
                contexts = gather_context(files, await mirrors.tree(remote, "refs/heads/main", sha))
    report("First fetch, with the server's work", first)
    report(f"Context for {len(files)} changed files of {count:,}", times)
    print(dict(kinds(contexts)))


def real(folder, commits):
    clone, times, found = Clone.open(folder), [], Counter()
    for back in range(commits):
        try:
            change = clone.between(f"HEAD~{back + 1}..HEAD~{back}")
            files = files_of(change)
        except Refused as error:
            print(f"Left out HEAD~{back}: {error}")
            continue
        with timed(times):
            found += kinds(gather_context(files, change.tree))
    report(f"Context in {len(clone.tree().paths()):,} files", times)
    print(f"Under 1 s of CPU: {sum(cpu < 1 for _, cpu in times)} of {len(times)}; {dict(found)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--clone")
    parser.add_argument("--commits", type=int, default=30)
    options = parser.parse_args()
    if options.clone:
        real(options.clone, options.commits)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(generated(Path(scratch), options.files))
