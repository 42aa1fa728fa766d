"""GitHub's JSON, cut down to the fields that matter here."""

API, SITE = "https://api.github.com", "https://github.com"


def stamp(when):
    return when.strftime("%Y-%m-%dT%H:%M:%SZ")


def user(account):
    return {"id": account.id, "login": account.login, "type": "Bot" if account.bot else "User"}


def repository(repo):
    return {"id": repo.id, "full_name": repo.name, "private": repo.private, "default_branch": repo.branch}


def pull(repo, pull):
    fork = {"id": pull.author.id, "full_name": f"{pull.author.login}/{repo.name.partition('/')[2]}"}
    return {
        "id": repo.id * 10_000 + pull.number,
        "number": pull.number,
        "html_url": f"{SITE}/{repo.name}/pull/{pull.number}",
        "title": pull.title,
        "body": pull.body,
        "user": user(pull.author),
        "state": "open" if pull.state == "open" else "closed",
        "merged_at": stamp(pull.updated_at) if pull.state == "merged" else None,
        "draft": pull.draft,
        "locked": pull.locked,
        "labels": [{"name": label} for label in pull.labels],
        "created_at": stamp(pull.created_at),
        "updated_at": stamp(pull.updated_at),
        "head": {"sha": pull.change.sha, "ref": pull.branch, "repo": fork if pull.fork else repository(repo)},
        "base": {"sha": pull.change.base, "ref": pull.base or repo.branch, "repo": repository(repo)},
    }


def commit(sha, message):
    return {"sha": sha, "commit": {"message": message}}


def file(file, change):
    status = {"A": "added", "D": "removed", "R": "renamed"}.get(file.status, "modified")
    added, removed = file.count("+"), file.count("-")
    entry = {"filename": file.path, "status": status, "sha": file.blob}
    entry |= {"additions": added, "deletions": removed, "changes": added + removed}
    if status == "renamed":
        entry["previous_filename"] = file.old_path
    if file.patch and file.path not in change.omit:
        entry["patch"] = file.patch.removesuffix("\n")
    return entry


def comment(repo, comment):
    first, number = comment.first, comment.pull.number
    anchor = "discussion_r" if first.path else "issuecomment-"
    entry = {
        "id": comment.id,
        "html_url": f"{SITE}/{repo.name}/pull/{number}#{anchor}{comment.id}",
        "user": user(comment.author),
        "body": comment.body,
        "created_at": stamp(comment.created_at),
        "updated_at": stamp(comment.updated_at),
        # As for a private member of the organisation: it says nothing about permission.
        "author_association": "CONTRIBUTOR",
    }
    if not first.path:
        return entry | {"issue_url": f"{API}/repos/{repo.name}/issues/{number}"}
    changed = first.change.file(first.path)
    return entry | {
        "pull_request_url": f"{API}/repos/{repo.name}/pulls/{number}",
        "pull_request_review_id": comment.review,
        "path": first.path,
        "line": None if comment.outdated else first.line,
        "original_line": first.line,
        "start_line": first.start_line,
        "side": "RIGHT" if first.side == "new" else "LEFT",
        "subject_type": "line",
        "commit_id": first.change.sha,
        "diff_hunk": (changed and changed.hunk_at(first.side, first.line)) or "",
        **({"in_reply_to_id": first.id} if comment.parent else {}),
    }
