"""GitHub's REST API."""

from base64 import b64decode
from datetime import timedelta

from aiohttp import web

from tests.fakes.forges import github_shapes as shapes
from tests.fakes.forges.server import Answer, Routes, found

route = Routes("basehead", "ref", "tree_sha", "path")
REPO = "/repos/{owner}/{repo}"
PULL = REPO + "/pulls/{pull_number}"
READ, WRITE = "pull_requests:read", "pull_requests:write"


def _paged(asked, entries, shape=lambda entry: entry, inside=None):
    page, following = asked.page(entries, 30)
    page = [shape(entry) for entry in page]
    headers = {}
    if following:
        path = asked.http.path.replace(f"/repos/{asked.repo.name}", f"/repositories/{asked.repo.id}")
        url = asked.http.url.with_path(path).with_query({**asked.query, "page": following})
        headers["Link"] = f'<{url}>; rel="next"'
    return web.json_response(inside | {"files": page} if inside else page, headers=headers)


def _sorted(asked, entries, direction="asc"):
    by_update = asked.query.get("sort") == "updated"
    order = sorted(entries, key=(lambda e: e.turn) if by_update else (lambda e: e.created_at))
    return order[::-1] if asked.query.get("direction", direction) == "desc" else order


def _created(reply):
    return web.json_response(reply, status=201)


def _invalid(*errors):
    return Answer(422, "Unprocessable Entity", errors=list(errors))


@route("GET", "/rate_limit")
def rate_limit(hub, asked):
    return {"rate": {"limit": hub.quota if asked.user else 60, "used": hub.quota_used}}


@route("GET", "/user")
def me(hub, asked):
    if not asked.user:
        raise Answer(401, "Requires authentication")
    if asked.user.bot:
        raise Answer(403, "Resource not accessible by integration")
    return shapes.user(asked.user)


@route("GET", "/users/{username}")
def someone(hub, asked):
    return shapes.user(found(hub.accounts.get(asked.params["username"])))


@route("GET", "/app", "app")
def app(hub, asked):
    return {"id": int(hub.app_id), "slug": hub.app_slug}


@route("GET", REPO + "/installation", "app")
def installation(hub, asked):
    found(f"{asked.params['owner']}/{asked.params['repo']}".lower() in hub.installed)
    return {"id": 77, "app_slug": hub.app_slug, "permissions": hub.permissions | {"metadata": "read"}}


@route("POST", "/app/installations/{installation_id}/access_tokens", "app")
def app_token(hub, asked):
    found(hub.installed and asked.params["installation_id"] == "77")
    token = f"ghs_{hub.app_id}_test.{len(hub.requests)}"
    hub.app_tokens[token] = hub.now() + timedelta(hours=1)
    return _created({"token": token, "expires_at": shapes.stamp(hub.app_tokens[token])})


@route("GET", REPO)
def repository(hub, asked):
    return shapes.repository(asked.repo)


@route("GET", REPO + "/git/ref/{ref}", "contents:read")
def branch(hub, asked):
    if not asked.repo.head:
        raise Answer(409, "Git Repository is empty.")
    found(asked.params["ref"] == f"heads/{asked.repo.branch}")
    return {"ref": f"refs/{asked.params['ref']}", "object": {"type": "commit", "sha": asked.repo.head}}


@route("GET", REPO + "/git/trees/{tree_sha}", "contents:read")
def tree(hub, asked):
    found(asked.params["tree_sha"] == asked.repo.branch)
    entries = [{"path": path, "type": "blob"} for path in asked.repo.files]
    entries += [{"path": path.partition("/")[0], "type": "tree"} for path in asked.repo.files if "/" in path]
    return {"tree": entries, "truncated": hub.tree_truncated}


@route("GET", REPO + "/collaborators/{username}/permission")
def permission(hub, asked):
    if not asked.user or not (asked.user.bot or asked.repo.roles.get(asked.user.login) not in (None, "read")):
        raise Answer(403, "Must have push access to view collaborator permission.")
    account = found(hub.accounts.get(asked.params["username"]))
    role = asked.repo.roles.get(account.login, "none" if asked.repo.private else "read")
    return {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}


def _diff(hub, asked, change, too_large):
    hub.require(asked, "contents:read")
    fits = len(change.files) <= hub.max_diff_files and change.diff.count(b"\n") <= hub.max_diff_lines
    if not fits or change.omit:
        raise Answer(too_large, "The diff is too large", errors=[{"code": "too_large"}])
    return web.Response(body=change.diff, content_type="application/vnd.github.diff")


def _wants_diff(asked):
    return "diff" in asked.http.headers.get("Accept", "")


def _files(hub, change):
    return [shapes.file(file, change) for file in change.files[: hub.max_listed_files]]


@route("GET", REPO + "/commits/{ref}", "contents:read")
def commit(hub, asked):
    change = found([c for key, c in asked.repo.changes.items() if key.startswith(asked.params["ref"])])[0]
    if _wants_diff(asked):
        return _diff(hub, asked, change, 500)
    page = {"html_url": hub.page(asked.repo.name, "commit", change.sha)}
    return _paged(asked, _files(hub, change), inside=page | shapes.commit(*change.commits[-1]))


@route("GET", REPO + "/compare/{basehead}", "contents:read")
def compare(hub, asked):
    change = found(asked.repo.changes.get(asked.params["basehead"]))
    if _wants_diff(asked):
        return _diff(hub, asked, change, 500)
    return {
        "html_url": hub.page(asked.repo.name, "compare", asked.params["basehead"]),
        "commits": [shapes.commit(*commit) for commit in change.commits],
        "files": _files(hub, change)[:300],
    }


@route("GET", REPO + "/pulls", READ)
def pulls(hub, asked):
    state = asked.query.get("state", "open")
    chosen = [
        p for p in asked.repo.pulls.values() if state in ("all", "open" if p.state == "open" else "closed")
    ]
    return _paged(asked, _sorted(asked, chosen, "desc"), lambda pull: shapes.pull(asked.repo, pull))


def _comments(asked, comments, on_diff):
    chosen = [comment for comment in comments if bool(comment.first.path) == on_diff]
    return _paged(asked, _sorted(asked, chosen), lambda comment: shapes.comment(asked.repo, comment))


@route("GET", REPO + "/pulls/comments", READ)
@route("GET", PULL + "/comments", READ)
def review_comments(hub, asked):
    if int(asked.query.get("per_page", 30)) > hub.largest_page:
        raise Answer(502, "Server Error")
    return _comments(asked, asked.pull.comments if asked.pull else asked.repo.comments(), True)


@route("GET", REPO + "/issues/comments", READ)
@route("GET", REPO + "/issues/{issue_number}/comments", READ)
def issue_comments(hub, asked):
    return _comments(asked, asked.pull.comments if asked.pull else asked.repo.comments(), False)


@route("GET", PULL, READ)
def pull(hub, asked):
    if _wants_diff(asked):
        return _diff(hub, asked, asked.pull.change, 406)
    return shapes.pull(asked.repo, asked.pull) | {"changed_files": len(asked.pull.change.files)}


@route("GET", PULL + "/files", READ)
def files(hub, asked):
    return _paged(asked, _files(hub, asked.pull.change))


@route("GET", PULL + "/commits", READ)
def commits(hub, asked):
    return _paged(asked, asked.pull.change.commits[:250], lambda commit: shapes.commit(*commit))


def _review(review):
    return {name: review[name] for name in ("id", "user", "body", "html_url", "submitted_at")}


@route("GET", PULL + "/reviews", READ)
def reviews(hub, asked):
    return _paged(asked, [review for review in hub.reviews if review["on"] is asked.pull], _review)


@route("GET", PULL + "/reviews/{review_id}/comments", READ)
def comments_of_review(hub, asked):
    def shape(comment):
        # This older listing places a comment by position alone.
        newer = ("line", "original_line", "start_line", "side", "subject_type")
        return {
            name: value for name, value in shapes.comment(asked.repo, comment).items() if name not in newer
        }

    return _paged(
        asked, [c for c in asked.pull.comments if c.review == int(asked.params["review_id"])], shape
    )


def _check_body(asked, body):
    if asked.pull and asked.pull.locked:
        raise Answer(403, "Unable to create comment because issue is locked.")
    if not 0 < len(body or "") <= 65_536:
        raise _invalid("The body is missing or too long")
    return body


def _check_no_pending_review(asked):
    if asked.user.login in asked.pull.pending:
        raise _invalid("User can only have one pending review per pull request")


def _place(change, comment):
    side, file = "old" if comment.get("side") == "LEFT" else "new", change.file(comment["path"])
    line, start = comment.get("line"), comment.get("start_line")
    if not (file and (hunk := file.hunk_at(side, line))):
        raise _invalid("Line could not be resolved")
    if start and (start >= line or file.hunk_at(side, start) != hunk):
        raise _invalid("The start line must precede the end line, in the same hunk")
    return {"path": file.path, "line": line, "side": side, "start_line": start, "change": change}


@route("POST", PULL + "/reviews", WRITE)
def add_review(hub, asked):
    review, pull = {"comments": []} | asked.payload, asked.pull
    _check_no_pending_review(asked)
    _check_body(asked, review.get("body"))
    change = pull.version(review.get("commit_id", pull.change.sha))
    if not change or change.sha not in dict(pull.change.commits):
        raise _invalid("The commitOID is not part of the pull request")
    placed = [(_check_body(asked, c["body"]), _place(change, c)) for c in review["comments"]]
    if "event" not in review:
        pull.pending.add(asked.user.login)
    added = hub.add_review(asked.repo, pull, asked.user, review)
    for body, place in placed:
        hub._add_comment(pull, asked.user, body, review=added["id"], **place)
    return _review(added)


def _comment(asked, on_diff):
    number = int(asked.params["comment_id"])
    return found([c for c in asked.repo.comments() if c.id == number and bool(c.first.path) == on_diff])[0]


@route("POST", PULL + "/comments/{comment_id}/replies", WRITE)
def add_reply(hub, asked):
    _check_no_pending_review(asked)
    if (first := _comment(asked, True)).parent:
        raise _invalid("Replies to replies are not supported")
    reply = hub._add_comment(asked.pull, asked.user, _check_body(asked, asked.payload["body"]), parent=first)
    return _created(shapes.comment(asked.repo, reply))


@route("POST", REPO + "/issues/{issue_number}/comments", WRITE)
def add_comment(hub, asked):
    comment = hub._add_comment(asked.pull, asked.user, _check_body(asked, asked.payload["body"]))
    return _created(shapes.comment(asked.repo, comment))


@route("PATCH", REPO + "/issues/comments/{comment_id}", WRITE)
@route("PATCH", REPO + "/pulls/comments/{comment_id}", WRITE)
def edit_comment(hub, asked):
    comment = _comment(asked, asked.http.path.split("/")[-3] == "pulls")
    hub.edit(comment, _check_body(asked, asked.payload["body"]))
    return shapes.comment(asked.repo, comment)


@route("POST", REPO + "/statuses/{sha}", "statuses:write")
def add_status(hub, asked):
    text = asked.payload.get("description", "")
    if "state" not in asked.payload or not asked.repo.has_commit(asked.params["sha"]):
        raise _invalid("No commit found for SHA")
    if len(text) > 140 or any(ord(character) > 0xFFFF for character in text):
        raise _invalid("description is too long, or has 4-byte Unicode")
    asked.repo.statuses.append(asked.payload | {"sha": asked.params["sha"]})
    return _created({"id": len(asked.repo.statuses), "state": asked.payload["state"]})


def _require_fields(asked, *names):
    """Permission is checked before the request's fields are."""
    if not set(names) <= asked.payload.keys():
        raise Answer(422, "Invalid request. Required fields weren't supplied.")


@route("GET", REPO + "/contents/{path}", "contents:read")
def raw_file(hub, asked):
    assert "raw" in asked.http.headers["Accept"]
    text = hub.file_at(asked.repo, asked.query["ref"], asked.params["path"])
    found(text is not None)
    return web.Response(body=text.encode(), content_type="application/vnd.github.raw")


@route("PUT", REPO + "/contents/{path}", "contents:write")
def put_file(hub, asked):
    branch, path = asked.payload["branch"], asked.params["path"]
    found(branch in (asked.repo.branch, *asked.repo.branches))
    if hub.file_at(asked.repo, branch, path) is not None:
        blob = asked.repo.git.git("rev-parse", f"{asked.repo.tip(branch)}:{path}").decode().strip()
        if asked.payload.get("sha") != blob:
            raise Answer(409, f"{path} does not match")
    sha = hub.commit_through_api(asked.repo, branch, path, b64decode(asked.payload["content"]).decode())
    return {"commit": {"sha": sha}}


@route("POST", REPO + "/git/refs", "contents:write")
def add_branch(hub, asked):
    _require_fields(asked, "ref", "sha")
    if (name := asked.payload["ref"].removeprefix("refs/heads/")) in asked.repo.branches:
        raise _invalid("Reference already exists")
    asked.repo.branches[name] = asked.payload["sha"]
    return _created({"ref": asked.payload["ref"]})


@route("DELETE", REPO + "/git/refs/{ref}", "contents:write")
def delete_branch(hub, asked):
    if not asked.repo.branches.pop(asked.params["ref"].removeprefix("heads/"), None):
        raise _invalid("Reference does not exist")
    return web.Response(status=204)


@route("POST", REPO + "/pulls", WRITE)
def add_pull(hub, asked):
    _require_fields(asked, "head", "base", "title")
    words = {name: asked.payload[name] for name in ("title", "body")}
    if not (pull := hub.open_through_api(asked.repo, asked.user, asked.payload["head"], **words)):
        raise _invalid("A pull request already exists")
    return _created(shapes.pull(asked.repo, pull))


@route("PATCH", PULL, WRITE)
def edit_pull(hub, asked):
    hub.update_pull(asked.repo.name, asked.pull.number, **asked.payload)
    return shapes.pull(asked.repo, asked.pull)
