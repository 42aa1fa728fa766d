"""What surrounds a message."""

from sqlmodel import select

from bot.app import memories
from bot.app.caller import Caller
from bot.store.tables import ReviewRow


async def known_repos(caller: Caller) -> set[str]:
    """Those that a review or a memory names, as far as the caller may see."""
    query = select(ReviewRow.repo, ReviewRow.conversation).distinct()
    reviewed = await caller.services.ledger.read(lambda db: db.exec(query).all())
    named = {repo for repo, conversation in reviewed if caller.viewer.reaches(repo, conversation)}
    named |= {memory.scope.repo for memory in (await memories.visible(caller)).values()}
    return {repo for repo in named if repo}
