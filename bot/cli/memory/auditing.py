"""`precedent audit`."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from bot.cli import install
from bot.cli.display import show_memory
from bot.cli.terminal import Terminal
from bot.errors import Refused
from bot.forges.links import repo_of_remote
from bot.memory.drafts import clean_repo
from bot.repos.clone import Clone
from bot.upkeep.audit import audits
from bot.upkeep.audit.audits import AuditReport
from bot.upkeep.audit.sources import Codebase, plain_folder

_SHOWN = 10


def _origin(clone: Clone) -> str | None:
    return repo_of_remote(clone.origin_url() or "")


def clone_here(repo: str | None) -> Codebase | None:
    """The clone that the command runs in, unless it is known to be of another repository."""
    clone = Clone.find()
    origin = _origin(clone) if clone else None
    if clone is None or (repo and origin and repo != origin):
        return None
    return Codebase.of_clone(clone, repo or origin)


async def audit(terminal: Terminal, folder: Path | None, repo: str | None, include_private: bool) -> None:
    repo, under = clean_repo(repo), ""
    if folder and not folder.is_dir():
        raise Refused(f"There is no folder {folder}. Give a folder, or name a repository with --repo.")
    with ExitStack() as stack:
        if folder is None:
            code = clone_here(repo)
        elif clone := Clone.find(folder):
            code = Codebase.of_clone(clone, repo or _origin(clone))
            inside = folder.resolve().relative_to(clone.root.resolve())
            under = f"{inside.as_posix()}/" if inside.parts and not code.tree.sha else ""
        else:
            code = stack.enter_context(plain_folder(folder.resolve(), repo))
        async with install.opened(terminal, include_private) as caller:
            if code is None and repo:
                terminal.note(f"Fetching {repo}…")
                code = await audits.from_mirror(caller.services, caller.viewer, repo)
            if code is None:
                raise Refused(
                    "This folder is not in a git clone. Give a folder, or name a repository with --repo."
                )
            if code.repo is None:
                terminal.note(
                    "No repository is known here, so only team-wide memories apply. Name one with --repo."
                )
            show_audit(terminal, await audits.audit(caller, code, under))


def show_audit(terminal: Terminal, report: AuditReport) -> None:
    for each in report.memories:
        terminal.emit({
            "id": each.memory.id,
            "text": each.memory.text,
            "violations": [*map(asdict, each.violations)],
            "missing": list(each.missing),
            "trend": [{"at": count.at.isoformat(), "violations": count.violations} for count in each.counts],
        })  # fmt: skip
        show_memory(terminal, each.memory)
        if each.missing:
            terminal.say(f"    No longer in {report.name}: {', '.join(each.missing)}", fg="yellow")
        if each.violations:
            terminal.say(f"    {each.violation_words}", fg="yellow")
        for violation in each.violations[:_SHOWN]:
            terminal.say(f"      {violation.path}:{violation.line}")
        if len(each.violations) > _SHOWN:
            terminal.say(f"      and {len(each.violations) - _SHOWN:,} more, which --json lists")
        terminal.say()
    terminal.say(report.summary, bold=True)
    for note in report.notes:
        (terminal.note if terminal.as_json else terminal.say)(note)
