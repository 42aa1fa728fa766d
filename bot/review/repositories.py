"""Reading a repository: from the person's own clone where there is one, and else from a mirror."""

import asyncio
from contextlib import suppress

from bot.errors import NotAllowed, PrecedentError, Refused
from bot.forges.links import forges_for
from bot.memory.actors import not_allowed
from bot.memory.records import Viewer
from bot.repos.clone import Clone
from bot.repos.git import RepositoryUnavailable
from bot.repos.mirrors import Remote
from bot.repos.tree import Tree
from bot.review.report import Review
from bot.review.work import Work
from bot.services import Services


async def tree_of(services: Services, viewer: Viewer, clone: Clone | None, work: Work) -> Tree | None:
    """The repository as the change leaves it. None for a paste that no clone holds."""
    review = work.review
    if clone and review.sha:
        with suppress(Refused):
            return await asyncio.to_thread(clone.tree, review.sha)
    if not review.link:
        files = [each.file for each in work.readable]
        return await asyncio.to_thread(clone.tree_holding, files) if clone else None
    return await tree_at(services, viewer, review)


async def tree_at(services: Services, viewer: Viewer, review: Review) -> Tree | None:
    """The reviewed commit, from a mirror. None unless it came from a link. Raises `RepositoryUnavailable`."""
    if not review.link:
        return None
    repo, forge = review.request.repo or review.link.repo, services.forges[review.link.forge]
    if not viewer.may_use(repo):
        raise RepositoryUnavailable("it is not allowed here")
    try:
        remote = Remote(*await forge.git_remote(repo))
    except PrecedentError as error:
        raise RepositoryUnavailable("no access to it") from error
    return await services.mirrors.tree(remote, review.link.head_ref or "HEAD", review.sha or "")


async def default_tree(services: Services, viewer: Viewer, repo: str) -> Tree:
    """The default branch as it is now, from a mirror. Raises `RepositoryUnavailable`."""
    if not viewer.may_use(repo):
        raise NotAllowed(not_allowed(repo))
    able = [services.forges[name] for name in forges_for(repo)]
    failure = RepositoryUnavailable("that is not a repository's name", "Write it as owner/name.")
    for forge in [forge for forge in able if forge.api.is_set_up] or able[:1]:
        try:
            return await services.mirrors.default_tree(Remote(*await forge.git_remote(repo)))
        except RepositoryUnavailable as error:
            failure = error
    raise failure
