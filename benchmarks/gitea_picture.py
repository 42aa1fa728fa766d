"""A pull request on a real Gitea, reviewed by a real `serve`, as its author sees it in a browser.

    python -m benchmarks.gitea_picture OUTPUT_FOLDER

It needs gitea, npm and Chromium. `pull-request.png` is the README's, and `whole.png` shows it after an
objection, a new rule and a fix. The findings are from checks: the model is a stand-in that adds none.
"""

import argparse
import asyncio
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.rig import add_server_options, install
from tests.fakes.groq import FakeGroq
from tests.fakes.waiting import wait_for
from tests.harness.gitea import PASSWORD, gitea_server
from tests.harness.office import REPO
from tests.harness.processes import Bot, run_command

_BROWSE = """
const [executablePath, site, address, password, path, part] = process.argv.slice(1);
(async () => {
  const browser = await require("playwright-core").chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1200, height: 2400 }, deviceScaleFactor: 1.5 });
  await page.request.post(`${site}/user/login`, { form: { user_name: "ada", password } });
  await page.goto(address);
  await page.addStyleTag({ content: ".timeline-item.comment.form { display: none !important }" });
  await page.locator(part).screenshot({ path });
  await browser.close();
})();
"""
_BEFORE = "def charge(order):\n    return gateway.charge(order.total, idempotency_key=order.id)\n"
_RETRY = """def charge(order):
    for attempt in range(3):
        reply = gateway.charge(order.total)
        if reply.ok:
            return reply
"""
_REPLAY = {"tools/replay.py": "def replay(order):\n    print(charge(order))\n"}
_INCIDENT = (
    "teach", "Retries without a stable idempotency key charged customers twice.", "--type", "incident",
    "--kind", "idempotency", "--repo", REPO, "--severity", "high", "--language", "python",
    "--check", "gateway.charge($$$)", "--unless", "idempotency_key",
)  # fmt: skip


def photograph(workshop, gitea, picture):
    page = gitea.page(REPO, "pull", 1)
    arguments = [shutil.which("chromium"), gitea.url, page, PASSWORD, picture, ".issue-content-left"]
    subprocess.run(["node", "-e", _BROWSE, *arguments], cwd=workshop, check=True)


async def scenes(gitea, bot):
    """Yields each picture's name when the page is ready for it."""

    async def said(words):
        def found():
            return next((c for c in gitea.comments(REPO, 1, by=gitea.login) if words in c.body), None)

        return await wait_for(found, 120, lambda: bot.log)

    async def status(state):
        sha = gitea.sha(REPO, 1)
        await wait_for(lambda: (gitea.status(REPO, sha) or {}).get("state") == state, 120, lambda: bot.log)

    gitea.open_pull(
        REPO,
        1,
        {"payments/retry.py": _RETRY},
        title="Retry failed charges",
        body="The gateway often times out.",
    )
    await status("failure")
    yield "pull-request"

    gitea.push(REPO, 1, _REPLAY, message="Add a tool to replay a charge", by="ada")
    gitea.reply(await said("F2, found by"), "reject, tools may print", author="ada")
    await said("Rejected")
    gitea.comment(REPO, 1, "@precedent remember: money is integer cents")
    await said("Remembered as")
    fixed = _RETRY.replace("order.total", "order.total, idempotency_key=order.id")
    gitea.push(REPO, 1, {"payments/retry.py": fixed}, message="Keep the key", by="ada")
    await status("success")
    yield "whole"


async def main(options):
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, gitea_server() as gitea:
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", scratch, "playwright-core@1"]
        subprocess.run(npm, check=True)
        gitea.set_files(REPO, {"payments/retry.py": _BEFORE}, private=True)
        gitea.require_status(REPO)
        for person in ("ada", "grace"):
            gitea.set_role(REPO, person, "write")
        async with install(options.home) as env, FakeGroq() as model:
            env |= gitea.env | {"GROQ_API_KEY": model.api_key, "GROQ_BASE_URL": model.url}
            env |= {"PRECEDENT_WATCH_SECONDS": "0.5", "PRECEDENT_TOKENS_PER_MINUTE": "1000000"}
            for command in (_INCIDENT, ("watch", "add", REPO, "--status", "high")):
                done = await run_command(env | dict.fromkeys(("USER", "LOGNAME"), "grace"), *command)
                assert done.status == 0, done.err
            async with Bot(None, env) as bot:
                async for name in scenes(gitea, bot):
                    await asyncio.to_thread(
                        photograph, scratch, gitea, options.folder.resolve() / f"{name}.png"
                    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_server_options(parser)
    asyncio.run(main(parser.parse_args()))
