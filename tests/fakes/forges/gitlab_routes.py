"""GitLab's REST API."""

import hashlib
import re

from aiohttp import web

from tests.fakes.forges.server import Answer, Routes, found

route = Routes()
LEVELS = {"read": 10, "triage": 20, "write": 30, "maintain": 40, "admin": 50}
PROJECT = "/projects/{id}"
REQUEST = PROJECT + "/merge_requests/{iid}"
# Older servers know only a fence of three backticks at the start of a line.
_QUICK_ACTION = re.compile(r"^```.+?\n```$|^(/[a-z_]+)", re.M | re.S)


def _paged(asked, entries, shape=lambda entry: entry):
    page, following = asked.page(entries, 20)
    return web.json_response([shape(entry) for entry in page], headers={"x-next-page": str(following or "")})


def _stamp(when):
    return when.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _user(account):
    return {"id": account.id, "username": account.login}


@route("GET", "/user", "token")
def me(lab, asked):
    return _user(asked.user) | {"bot": asked.user.bot}


@route("GET", "/users/{user}", "token")
def someone(lab, asked):
    account = found([a for a in lab.accounts.values() if str(a.id) == asked.params["user"]])[0]
    return _user(account) | {"bot": account.bot}


@route("GET", "/personal_access_tokens/self", "token")
def own_token(lab, asked):
    return {"scopes": lab.scopes}


@route("GET", PROJECT)
def project(lab, asked):
    repo = asked.repo
    reply = {"id": repo.id, "path_with_namespace": repo.name, "default_branch": repo.branch}
    # Without a token there is only the short form.
    return reply | ({"visibility": "private" if repo.private else "public"} if asked.user else {})


@route("GET", PROJECT + "/members/all/{user}", "token")
def member(lab, asked):
    account = found([a for a in lab.accounts.values() if str(a.id) == asked.params["user"]])[0]
    return _user(account) | {
        "state": "active",
        "access_level": LEVELS[found(asked.repo.roles.get(account.login))],
    }


@route("GET", PROJECT + "/repository/branches/{branch}")
def branch(lab, asked):
    return {"commit": {"id": found(asked.params["branch"] == asked.repo.branch and asked.repo.head)}}


@route("GET", PROJECT + "/repository/tree")
def tree(lab, asked):
    return _paged(asked, [{"path": path, "type": "blob"} for path in asked.repo.files])


def _files(lab, change):
    def entry(file):
        flags = {"too_large": file.path in change.omit, "collapsed": file.path in lab.collapse}
        text = f"Binary files a/{file.old_path} and b/{file.path} differ\n" if file.binary else file.patch
        entry = {
            "old_path": file.old_path,
            "new_path": file.path,
            "diff": "" if any(flags.values()) else text,
        }
        entry |= {"new_file": file.status == "A", "renamed_file": file.status == "R"}
        return entry | {"deleted_file": file.status == "D"} | (flags if lab.modern else {})

    return [entry(file) for file in change.files[: lab.max_listed_files]]


def _commit(sha, message):
    return {"id": sha, "title": message.partition("\n")[0], "message": message}


def _committed(asked):
    return found([c for key, c in asked.repo.changes.items() if key.startswith(asked.params["sha"])])[0]


@route("GET", PROJECT + "/repository/commits/{sha}")
def commit(lab, asked):
    return _commit(*_committed(asked).commits[-1])


@route("GET", PROJECT + "/repository/commits/{sha}/diff")
def commit_diff(lab, asked):
    return _paged(asked, _files(lab, _committed(asked)))


@route("GET", PROJECT + "/repository/compare")
def compare(lab, asked):
    base = asked.query["from"].replace("HEAD", asked.repo.branch)
    change = found(asked.repo.changes.get(f"{base}...{asked.query['to']}"))
    commits = [_commit(*commit) for commit in change.commits]
    return {"commit": commits[-1], "commits": commits, "diffs": _files(lab, change), "compare_timeout": False}


def _request(lab, repo, pull):
    return {
        "id": repo.id * 10_000 + pull.number,
        "iid": pull.number,
        "web_url": lab.page(repo.name, "pull", pull.number),
        "references": {"full": f"{repo.name}!{pull.number}"},
        "title": pull.title,
        "description": pull.body,
        "author": _user(pull.author),
        "state": "opened" if pull.state == "open" else pull.state,
        "draft": pull.draft,
        "labels": list(pull.labels),
        "sha": pull.change.sha,
        "target_branch": pull.base or repo.branch,
        "source_branch": pull.branch,
        "source_project_id": pull.author.id if pull.fork else repo.id,
        "target_project_id": repo.id,
        "user_notes_count": len(pull.comments),
        "created_at": _stamp(pull.created_at),
        "updated_at": _stamp(pull.updated_at),
    }


@route("GET", PROJECT + "/merge_requests")
def requests(lab, asked):
    state = asked.query.get("state", "all").replace("opened", "open")
    chosen = [pull for pull in asked.repo.pulls.values() if state in ("all", pull.state)]
    by_update = asked.query.get("order_by") == "updated_at"
    chosen.sort(key=lambda pull: pull.turn if by_update else (pull.created_at, pull.number))
    order = chosen if asked.query.get("sort") == "asc" else chosen[::-1]
    return _paged(asked, order, lambda pull: _request(lab, asked.repo, pull))


def _refs(change):
    return {"base_sha": change.base, "start_sha": change.base, "head_sha": change.sha}


@route("GET", REQUEST)
def request(lab, asked):
    reply = _request(lab, asked.repo, asked.pull) | {"diff_refs": None, "changes_count": None}
    reply["head_pipeline"] = asked.pull.pipeline
    for change in lab.ready_versions(asked.pull)[-1:]:
        listed = min(len(change.files), lab.max_listed_files)
        count = f"{listed}{'+' if listed < len(change.files) else ''}"
        reply |= {"diff_refs": _refs(change), "changes_count": count if listed else None}
    return reply


@route("GET", REQUEST + "/diffs")
def diffs(lab, asked):
    if not lab.modern and int(asked.query.get("per_page", 20)) > 30:
        raise Answer(500, "500 Internal Server Error")
    ready = lab.ready_versions(asked.pull)
    return _paged(asked, _files(lab, ready[-1]) if ready else [])


@route("GET", REQUEST + "/raw_diffs")
def raw_diffs(lab, asked):
    change = found(lab.modern and lab.ready_versions(asked.pull))[-1]
    sections = zip(re.split(rb"^(?=diff --git )", change.diff, flags=re.M)[1:], change.files, strict=True)
    return web.Response(body=b"".join(text for text, file in sections if file.path not in change.omit))


@route("GET", REQUEST + "/commits")
def commits(lab, asked):
    return _paged(asked, asked.pull.change.commits[::-1], lambda commit: _commit(*commit))


def _version(number, change):
    return {"id": number} | {name.replace("_", "_commit_"): sha for name, sha in _refs(change).items()}


@route("GET", REQUEST + "/versions", "token")
def versions(lab, asked):
    return _paged(asked, [_version(*pair) for pair in enumerate(lab.ready_versions(asked.pull), 1)][::-1])


@route("GET", REQUEST + "/versions/{version}", "token")
def version(lab, asked):
    number = int(asked.params["version"])
    change = asked.pull.versions[number - 1]
    return _version(number, change) | {"diffs": _files(lab, change)}


def _discussion_id(comment):
    return hashlib.sha1(str(comment.first.id).encode()).hexdigest()


def _note(comment):
    first = comment.first
    is_thread = bool(first.path) or any(other.parent is first for other in comment.pull.comments)
    note = {"id": comment.id, "body": comment.body, "author": _user(comment.author), "system": False}
    note |= {"created_at": _stamp(comment.created_at), "updated_at": _stamp(comment.updated_at)}
    note |= {
        "type": "DiffNote" if first.path else "DiscussionNote" if is_thread else None,
        "resolvable": is_thread,
    }
    if is_thread:
        note |= {
            "resolved": bool(first.resolved_by),
            "resolved_by": first.resolved_by and _user(first.resolved_by),
        }
    if first.path:
        file = first.change.file(first.path)
        pairs = [pair for _, pairs in (file.hunks if file else ()) for pair in pairs]
        old, new = next((p for p in pairs if p[first.side == "new"] == first.line), (first.line, first.line))
        place = {"old_path": file.old_path if file else first.path, "new_path": first.path}
        note["position"] = (
            _refs(first.change) | place | {"position_type": "text", "old_line": old, "new_line": new}
        )
    return note


def _discussion(comments):
    notes = [_note(comment) for comment in comments]
    return {"id": _discussion_id(comments[0]), "individual_note": not notes[0]["type"], "notes": notes}


@route("GET", REQUEST + "/discussions", "token")
def discussions(lab, asked):
    pull = asked.pull
    pushes = [
        {"id": change.sha, "individual_note": True}
        | {"notes": [{"id": number, "system": True, "body": "added 1 commit", "author": _user(pull.author)}]}
        for number, change in enumerate(pull.versions[1:], 1)
    ]
    return _paged(asked, pushes + [_discussion(thread) for thread in pull.threads()])


def _body(lab, asked):
    body = asked.payload["body"].replace("\r", "").rstrip()
    if asked.pull.locked:
        raise Answer(403, "403 Forbidden")
    if not 0 < len(body) <= 1_000_000:
        raise Answer(400, "400 Bad request - Note is missing or too long")
    if asked.http.method == "POST" and (wait := lab._write_wait()):
        raise Answer(429, "This endpoint has been requested too many times.", {"Retry-After": str(wait)})
    lab.quick_actions += [action for action in _QUICK_ACTION.findall(body) if action]
    return body


def _place(lab, pull, position):
    refusal = Answer(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
    change = pull.version(position.get("head_sha"))
    if change not in lab.ready_versions(pull) or not _refs(change).items() <= position.items():
        raise refusal
    file, pair = change.file(position.get("new_path")), (position.get("old_line"), position.get("new_line"))
    if not file or (position.get("old_path"), position.get("position_type")) != (file.old_path, "text"):
        raise refusal
    # An unchanged line needs both numbers, and a changed one exactly one.
    if not any(pair in pairs for _, pairs in file.hunks):
        raise refusal
    side = "new" if pair[1] else "old"
    start = position.get("line_range", {}).get("start", {})
    if start and not re.fullmatch(
        hashlib.sha1(file.path.encode()).hexdigest() + r"_\d+_\d+", start["line_code"]
    ):
        raise refusal
    line = position[f"{side}_line"]
    return {
        "path": file.path,
        "line": line,
        "side": side,
        "start_line": start.get(f"{side}_line"),
        "change": change,
    }


@route("POST", REQUEST + "/discussions", "token")
def add_discussion(lab, asked):
    place = _place(lab, asked.pull, asked.payload["position"])
    comment = lab._add_comment(asked.pull, asked.user, _body(lab, asked), **place)
    return web.json_response(_discussion([comment]), status=201)


def _thread(asked):
    return found([t for t in asked.pull.threads() if _discussion_id(t[0]) == asked.params["discussion"]])[0]


@route("POST", REQUEST + "/notes", "token")
@route("POST", REQUEST + "/discussions/{discussion}/notes", "token")
def add_note(lab, asked):
    parent = _thread(asked)[0] if "discussion" in asked.params else None
    return web.json_response(
        _note(lab._add_comment(asked.pull, asked.user, _body(lab, asked), parent=parent)), status=201
    )


@route("PUT", REQUEST + "/notes/{note}", "token")
def edit_note(lab, asked):
    comment = found([comment for comment in asked.pull.comments if str(comment.id) == asked.params["note"]])[
        0
    ]
    if comment.author != asked.user:
        raise Answer(403, "403 Forbidden")
    lab.edit(comment, _body(lab, asked))
    return _note(comment)


@route("PUT", REQUEST + "/discussions/{discussion}", "write")
def resolve(lab, asked):
    thread = _thread(asked)
    if asked.payload["resolved"] != bool(thread[0].resolved_by):
        lab.resolve(thread[0], by=asked.user.login if asked.payload["resolved"] else None)
    return _discussion(thread)


@route("POST", PROJECT + "/statuses/{sha}", "write")
def add_status(lab, asked):
    sha, state = asked.params["sha"], asked.payload["state"]
    found(asked.repo.has_commit(sha))
    if state not in ("pending", "running", "success", "failed", "canceled", "skipped"):
        raise Answer(400, "state does not have a valid value")
    pipeline = lab.pipeline_for(asked.repo, sha, asked.payload)["id"]
    last = lab.status(asked.repo.name, sha) or {}
    if state in ("pending", "running") and (last.get("state"), last.get("pipeline")) == (state, pipeline):
        raise Answer(400, f"Cannot transition status via :enqueue from :{state}")
    asked.repo.statuses.append(asked.payload | {"sha": sha, "pipeline": pipeline})
    return web.json_response({"id": len(asked.repo.statuses), "status": state}, status=201)


@route("GET", PROJECT + "/repository/files/{path}/raw")
def raw_file(lab, asked):
    text = lab.file_at(asked.repo, asked.query["ref"], asked.params["path"])
    found(text is not None)
    return web.Response(text=text)


@route("POST", PROJECT + "/repository/branches", "write")
def add_branch(lab, asked):
    if asked.payload["branch"] in asked.repo.branches:
        raise Answer(400, "Branch already exists")
    asked.repo.branches[asked.payload["branch"]] = asked.payload["ref"]
    return web.json_response({"name": asked.payload["branch"]}, status=201)


@route("DELETE", PROJECT + "/repository/branches/{branch}", "write")
def delete_branch(lab, asked):
    found(asked.repo.branches.pop(asked.params["branch"], None))
    return web.Response(status=204)


@route("POST", PROJECT + "/repository/commits", "write")
def add_commit(lab, asked):
    branch, [action] = asked.payload["branch"], asked.payload["actions"]
    if (action["action"] == "create") != (lab.file_at(asked.repo, branch, action["file_path"]) is None):
        raise Answer(400, "A file with this name already exists, or does not")
    sha = lab.commit_through_api(asked.repo, branch, action["file_path"], action["content"])
    return web.json_response({"id": sha}, status=201)


@route("POST", PROJECT + "/merge_requests", "write")
def add_request(lab, asked):
    words = {"title": asked.payload["title"], "body": asked.payload["description"]}
    if not (pull := lab.open_through_api(asked.repo, asked.user, asked.payload["source_branch"], **words)):
        raise Answer(409, "Another open merge request already exists for this source branch")
    return web.json_response(_request(lab, asked.repo, pull), status=201)


@route("PUT", REQUEST, "write")
def edit_request(lab, asked):
    state = "closed" if asked.payload.get("state_event") == "close" else asked.pull.state
    lab.update_pull(asked.repo.name, asked.pull.number, body=asked.payload["description"], state=state)
    return _request(lab, asked.repo, asked.pull)
