"""GitLab's notes and discussions as typed values. A comment's id is the fragment of its address."""

from bot.errors import Refused
from bot.forges.api import Json, id_at, number_at, objects, text_at, time_at
from bot.forges.gitlab.access import GitLabAccess, merge_request
from bot.forges.links import Link
from bot.forges.markdown import redacted
from bot.forges.types import PostedComment

NOTE = "note_"
_HIDDEN = ("system", "internal", "confidential")


class GitLabNotes(GitLabAccess):
    async def _discussions(self, link: Link) -> list[Json]:
        """Without what GitLab itself wrote, or what only members may see: an answer could be public."""
        kept = []
        try:
            discussions = await self.api.all(f"{merge_request(link)}/discussions", link.label)
        except Refused:
            if self.api.credentials.are_set:
                raise
            raise Refused(
                "GitLab shows comments only to a token, even on a public project. "
                "Set GITLAB_TOKEN to one with the read_api scope."
            ) from None
        for discussion in discussions:
            notes = objects(discussion.get("notes"))
            if notes := [note for note in notes if not any(map(note.get, _HIDDEN))]:
                kept.append(discussion | {"notes": notes})
        return kept

    async def comments(self, link: Link) -> list[PostedComment]:
        found = [c for each in await self._discussions(link) for c in await self._comments(link, each)]
        return sorted(found, key=lambda comment: comment.created_at)

    async def _comments(self, link: Link, discussion: Json) -> list[PostedComment]:
        notes = objects(discussion.get("notes"))
        return [await self._comment(link, note, id_at(discussion, "id"), notes[0]) for note in notes]

    async def _comment(self, link: Link, note: Json, thread: str | None, first: Json | None) -> PostedComment:
        name, position = NOTE + id_at(note, "id"), note.get("position")
        new, old = number_at(position, "new_line"), number_at(position, "old_line")
        return PostedComment(
            id=name,
            link=link,
            author=await self._account(note.get("author")),
            body=redacted(text_at(note, "body")),
            url=f"{link.url}#{name}",
            created_at=time_at(note, "created_at"),
            # Resolving a thread, or a push, moves its notes' time as an edit would.
            updated_at=time_at(note, "created_at" if note.get("resolvable") else "updated_at"),
            thread=thread,
            reply_to=NOTE + id_at(first, "id") if first and first is not note else None,
            path=text_at(position, "new_path") or text_at(position, "old_path") or None,
            line=new or old,
            side="old" if old and not new else "new",
        )
