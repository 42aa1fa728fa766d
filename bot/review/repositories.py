"""Reading a repository: from the person's own clone where there is one, and else from a mirror."""

from dataclasses import replace

from bot.errors import NotAllowed, Refused, Unavailable
from bot.forges.forge import Forge
from bot.memory.actors import not_allowed
from bot.memory.records import Viewer
from bot.repos.clone import Clone
from bot.repos.git import RepositoryUnavailable
from bot.repos.mirrors import NO_ACCESS, SERVER_FAILED, Remote
from bot.repos.tree import Tree
from bot.review.context.stage import in_clone
from bot.review.report import Review
from bot.review.work import Work
from bot.services import Services


async def tree_of(services: Services, viewer: Viewer, clone: Clone | None, work: Work) -> Tree | None:
    """The repository as the change leaves it. None for a paste that no clone holds."""
    return await in_clone(clone, work) or await tree_at(services, viewer, work.review)


async def tree_at(services: Services, viewer: Viewer, review: Review) -> Tree | None:
    """The reviewed commit, from a mirror. None unless it came from a link. Raises `RepositoryUnavailable`."""
    if not review.link:
        return None
    repo, forge = review.request.repo or review.link.repo, services.forges[review.link.forge]
    if not viewer.may_use(repo):
        raise RepositoryUnavailable("it is not allowed here")
    return await services.mirrors.tree(
        await _remote(forge, repo), review.link.head_ref or "HEAD", review.sha or ""
    )


async def default_tree(services: Services, viewer: Viewer, repo: str, depth: int = 1) -> Tree:
    """The default branch now, from a mirror, with `depth` commits. Raises `RepositoryUnavailable`."""
    return (await default_branch(services, viewer, repo, depth=depth))[0]


async def default_branch(
    services: Services, viewer: Viewer, repo: str, forge: str | None = None, *, depth: int = 1
) -> tuple[Tree, str]:
    """Also which forge has it, so that the same name is never looked for elsewhere later."""
    if not viewer.may_use(repo):
        raise NotAllowed(not_allowed(repo))
    failures, mirrors = [], replace(services.mirrors, depth=depth)
    for each in services.forges.candidates(repo, forge):
        try:
            return await mirrors.default_tree(await _remote(each, repo)), each.name
        except RepositoryUnavailable as error:
            failures.append(error)
    # The forges that lack it all refuse access. Any other failure is from the one that has it.
    failures.sort(key=lambda error: error.reason == NO_ACCESS)
    failures.append(RepositoryUnavailable("that is not a repository's name", "Write it as owner/name."))
    raise failures[0]


async def _remote(forge: Forge, repo: str) -> Remote:
    try:
        return Remote(*await forge.git_remote(repo))
    except Unavailable as error:
        raise RepositoryUnavailable(SERVER_FAILED, str(error)) from error
    except Refused as error:
        raise RepositoryUnavailable(NO_ACCESS, str(error)) from error
