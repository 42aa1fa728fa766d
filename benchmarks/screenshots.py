"""Pictures of what a real `serve` process sends to the test Slack, drawn by slack-blocks-to-jsx.

    python -m benchmarks.screenshots OUTPUT_FOLDER [--last SCENE]

It needs npm and Chromium. `conversation.png` is the README's.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageChops

from benchmarks.rig import add_server_options, install
from tests.fakes.forges import FakeGitHub
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_surfaces import BOT_USER
from tests.harness.changes import printing
from tests.harness.processes import Bot, run_command

_PACKAGES = ("slack-blocks-to-jsx@1.1.1", "react@18", "react-dom@18")
_PEOPLE = {"U1": ("Author", "#2e7d5b"), "U2": ("Reviewer", "#a8552a")}
_RENDER = """
const { createElement } = require("react"), { renderToStaticMarkup } = require("react-dom/server");
const { Message } = require("slack-blocks-to-jsx");
const logo = (name, fill) => "data:image/svg+xml," + encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg"
  viewBox="0 0 36 36"><rect width="36" height="36" rx="6" fill="${fill}"/><text x="18" y="26"
  font-size="22" font-family="sans-serif" fill="#fff" text-anchor="middle">${name[0]}</text></svg>`);
const input = require("fs").readFileSync(0, "utf8");
const messages = JSON.parse(input, (key, value) => key === "verbatim" ? undefined : value);
for (const { blocks, reply, name, fill } of messages) {
  const message = renderToStaticMarkup(createElement(Message, { blocks, name, logo: logo(name, fill) }));
  // The renderer labels every sender as an app.
  const shown = name === "Precedent" ? message : message.replace(/<(\\w+)[^<>]*>APP<\\/\\1>/i, "");
  console.log(`<div class="${reply ? "reply" : ""}" style="padding-top:12px">${shown}</div>`);
}
"""
_PAGE = """<!doctype html><meta charset="utf-8">
<link rel="stylesheet" href="node_modules/slack-blocks-to-jsx/dist/style.css">
<style>body {margin: 8px 20px; font-family: Lato, sans-serif}
.reply {margin-left: 17px; padding-left: 18px; border-left: 2px solid #ddd}
#slack_blocks_to_jsx section, #slack_blocks_to_jsx div {max-width: none !important}</style>"""
_RETRY = """import requests

def charge(order):
    for attempt in range(3):
        reply = gateway.charge(order.total)
        print("attempt", attempt)
        if reply.ok:
            return reply
"""
_PAIRS = (
    ("A webhook handler answers within {} seconds, and hands slower work to the queue.", "5", "10"),
    (
        "Store every amount of money as {}, in the database and in every API payload.",
        "integer cents",
        "decimals",
    ),
    ("Never log a card number{}.", "", ", not even its last four digits"),
    ("A migration that builds an index on a large table {} in a step of its own.", "runs", "must run"),
)


def drawable(surface):
    shown = {"blocks": surface.blocks, "reply": bool(getattr(surface, "thread_ts", None))}
    if not hasattr(surface, "ts") or surface.user == BOT_USER:
        return shown | {"name": "Precedent", "fill": "#1f3a5f"}
    text = surface.raw_text.replace(f"<@{BOT_USER}>", "<https://slack.test|@Precedent>")
    name, fill = _PEOPLE[surface.user]
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": text}}]
    return shown | {"blocks": blocks, "name": name, "fill": fill}


def crop(picture, margin=14):
    image = Image.open(picture).convert("RGB")
    left, top, right, bottom = ImageChops.invert(image).getbbox()
    box = (max(0, left - margin), max(0, top - margin), min(image.width, right + margin), bottom + margin)
    image.crop(box).quantize(128, Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)


def draw(workshop, picture, surfaces):
    data = [drawable(surface) for surface in surfaces]
    # The renderer, unlike Slack, breaks a link whose label has a colon, so give it a look-alike.
    data = re.sub(r"(\|[^<>|]*):(\d+>)", "\\1\ua789\\2", json.dumps(data))
    html = subprocess.run(
        ["node", "-e", _RENDER], input=data, cwd=workshop, capture_output=True, text=True, check=True
    )
    (workshop / "page.html").write_text(_PAGE + html.stdout, encoding="utf-8")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --hide-scrollbars"
    )
    command = [
        shutil.which("chromium") or "chromium-browser",
        *flags.split(),
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    command += [
        f"--user-data-dir={workshop}/profile",
        "--window-size=860,5000",
        f"--screenshot={picture}",
    ]
    subprocess.run([*command, (workshop / "page.html").as_uri()], capture_output=True, check=True)
    crop(picture)


async def conversation(slack):
    """The offer is drawn twice, since Save turns it into the memory's card."""
    said = await slack.mention("money is integer cents everywhere in billing/", user="U2")
    offer = await slack.message(button="Save", thread=said)
    unsaved = offer.snapshot()
    await slack.click(offer, "Save", user="U2")
    await slack.message("Remembered as", thread=said)
    asked = await slack.mention("how do we store money?")
    return [said, unsaved, offer, asked, await slack.message("integer cents", thread=asked)]


async def scenes(slack, github, env):
    """Yields a name and the surfaces to draw."""
    await slack.command("/review config repo acme/pay")
    await slack.message("acme/pay")
    yield "conversation", await conversation(slack)

    incident = "Retries without a stable idempotency key charged customers twice."
    check = ("--language", "python", "--check", "gateway.charge($$$)", "--unless", "idempotency_key")
    await run_command(
        env | {"USER": "payments-team", "LOGNAME": "payments-team"},
        "teach",
        incident,
        "--type",
        "incident",
        "--kind",
        "idempotency",
        "--repo",
        "acme/pay",
        *check,
    )
    url = github.set_pull(
        "acme/pay", 412, before={}, after={"payments/retry.py": _RETRY}, title="Retry failed charges"
    )
    await slack.command(f"/review {url}")
    await slack.click(await slack.message("retry.py:6"), "Accept", user="U2")
    await slack.message("Remembered as M3")
    parent = await slack.message("2 findings")
    yield "thread", [parent, *slack.thread(parent)]

    await slack.click(slack.thread(parent)[0], "Reject")
    forms = [await slack.modal()]
    await slack.click(slack.thread(parent)[0], "Teach")
    forms.append(await slack.modal())
    await slack.command("/review")
    yield "forms", [*forms, await slack.modal()]

    await run_command(env, "memory", "import", "--starter")
    await slack.command("/review teach Use a logger, not print(), in application code. --repo acme/pay")
    replies = [await slack.message("close to")]
    await slack.command("/review " + printing())
    replies.append(await slack.message("Pasted diff", button="Show memory"))
    await slack.click(replies[-1], "Show memory")
    replies.append(await slack.message("Recalled for"))
    await slack.command("/review stats")
    yield "replies", [*replies, await slack.message("repeated rejections")]

    await slack.open_home()
    home = await slack.home()
    yield "home", [home]
    await slack.click(home, "Open")
    sheet = await slack.modal()
    await slack.command("/review config", user="UADMIN")
    yield "sheet", [sheet, await slack.modal("UADMIN")]

    for rule, *figures in _PAIRS:
        for figure in figures:
            await run_command(env, "teach", rule.format(figure), "--repo", "acme/pay")
    await slack.command("/review digest")
    digest = await slack.message("Memory digest")
    await slack.click(digest, "Snooze", nth=1)
    await slack.until(lambda: "Snoozed" in digest.text)
    await slack.until(lambda: len(slack.thread(digest)) > 1)
    yield "digest", [digest, *slack.thread(digest)]


async def main(options):
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", scratch, *_PACKAGES], check=True
        )
        async with install(options.home) as env, FakeSlack() as slack, FakeGitHub() as github:
            for user, (role, _) in _PEOPLE.items():
                slack.add_user(user, role)
            async with Bot(slack, env | {"GITHUB_API_URL": github.url, "PRECEDENT_STALE_DAYS": "0"}):
                async for name, surfaces in scenes(slack, github, env):
                    await asyncio.to_thread(
                        draw, Path(scratch), options.folder.resolve() / f"{name}.png", surfaces
                    )
                    if name == options.last:
                        break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--last", metavar="SCENE", help="stop after this scene")
    add_server_options(parser)
    asyncio.run(main(parser.parse_args()))
