"""`precedent replay`, with checks alone, over the differences between successive releases of Flask.

python -m benchmarks.replay_flask INDEX_URL
"""

import argparse
import asyncio
import io
import re
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import urljoin

import httpx

from benchmarks.rig import add_server_options, install
from tests.harness.processes import run_command


def releases(index):
    """Each final release's version and source archive, oldest first."""
    page = httpx.get(f"{index.rstrip('/')}/flask/", follow_redirects=True).raise_for_status()
    found = re.findall(r'href="([^"]*/[Ff]lask-([\d.]+)\.tar\.gz)[^"]*"', page.text)
    for address, version in sorted(found, key=lambda entry: [int(part) for part in entry[1].split(".")]):
        yield (
            version,
            httpx.get(urljoin(str(page.url), address), follow_redirects=True, timeout=120)
            .raise_for_status()
            .content,
        )


def build_history(repository, index):
    def git(*arguments):
        subprocess.run(
            [
                "git",
                "-C",
                repository,
                "-c",
                "user.name=replay",
                "-c",
                "user.email=replay@example.invalid",
                *arguments,
            ],
            check=True,
            capture_output=True,
        )

    repository.mkdir()
    git("init")
    count = 0
    for count, (version, archive) in enumerate(releases(index), 1):  # noqa: B007
        git("rm", "-rq", "--ignore-unmatch", ".")
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            for member in tar:
                member.name = member.name.partition("/")[2]
                if member.isfile() and member.name.endswith((".py", ".js")) and "/_build/" not in member.name:
                    tar.extract(member, repository, filter="data")
        git("add", "-A")
        git("commit", "--allow-empty", "-m", version)
    return count


async def main(options):
    async with install(options.home) as env:
        repository = Path(env["PRECEDENT_HOME"]).with_name("flask")
        count = build_history(repository, options.index)
        result = await run_command(env, "replay", repository, "--last", count - 1)
    print(result.out if result.status == 0 else result.err)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", help="the address of a simple package index, as pip's --index-url takes it")
    add_server_options(parser)
    asyncio.run(main(parser.parse_args()))
