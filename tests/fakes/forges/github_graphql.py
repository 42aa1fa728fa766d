"""The corner of GitHub's GraphQL API that has review threads."""

import functools

from tests.fakes.forges import github_shapes as shapes

_SCHEMA = """
type Query { viewer: User!, repository(owner: String!, name: String!): Repository }
type Mutation {
  resolveReviewThread(input: ResolveReviewThreadInput!): Resolved
  unresolveReviewThread(input: UnresolveReviewThreadInput!): Resolved
}
input UnresolveReviewThreadInput { threadId: ID! }
input ResolveReviewThreadInput { threadId: ID! }
type Resolved { thread: PullRequestReviewThread }
interface Actor { login: String! }
type User implements Actor { login: String!, databaseId: Int }
type Bot implements Actor { login: String!, databaseId: Int }
type Repository { pullRequest(number: Int!): PullRequest }
type PullRequest { reviewThreads(first: Int!, after: String): Threads! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
type Threads { nodes: [PullRequestReviewThread], pageInfo: PageInfo! }
type Comments { nodes: [PullRequestReviewComment], pageInfo: PageInfo! }
type PullRequestReviewThread {
  id: ID!, isResolved: Boolean!, isOutdated: Boolean!, viewerCanResolve: Boolean!, resolvedBy: User
  path: String!, line: Int, originalLine: Int, diffSide: String!
  comments(first: Int!, after: String): Comments!
}
type PullRequestReviewComment {
  fullDatabaseId: String, author: Actor, body: String!, url: String!, createdAt: String!, updatedAt: String!
  diffHunk: String!, state: String!
}
"""


@functools.cache
def _schema():
    from graphql import build_schema

    return build_schema(_SCHEMA)


class _Failure(Exception):
    """Its arguments are the error's type and message."""


def answer(hub, user, payload):
    """Failures come with status 200, beside whatever data there is."""
    from graphql import graphql_sync

    if payload["query"].count("pullRequest(") * 100 > hub.most_threads:
        return {"data": None, "errors": [{"type": "RESOURCE_LIMITS_EXCEEDED", "message": "Limits exceeded"}]}

    def repository(_, owner, name):
        if not (repo := hub.visible(f"{owner}/{name}".lower(), user)):
            raise _Failure("NOT_FOUND", "Could not resolve to a Repository")
        return {"pullRequest": lambda _, number: pull_request(repo, number)}

    def pull_request(repo, number):
        if not hub.allows(user, repo, "pull_requests:read"):
            raise _Failure("FORBIDDEN", "Resource not accessible")
        if number not in repo.pulls:
            raise _Failure("NOT_FOUND", "Could not resolve to a PullRequest")
        threads = [_thread(repo, thread) for thread in repo.pulls[number].threads() if thread[0].path]
        return {"reviewThreads": _connection(threads)}

    def resolve(_, input, by=user.login):
        for repo in hub.repos.values():
            for comment in repo.comments():
                if f"PRRT_{comment.id}" == input["threadId"]:
                    if not hub.allows(user, repo, "contents:write"):
                        raise _Failure("FORBIDDEN", "Resource not accessible")
                    hub.resolve(comment, by=by)
                    return {"thread": _thread(repo, [comment])}
        raise _Failure("NOT_FOUND", "Could not resolve to a node")

    viewer = {"login": user.login, "databaseId": user.id}
    root = {
        "viewer": viewer,
        "repository": repository,
        "resolveReviewThread": resolve,
        "unresolveReviewThread": functools.partial(resolve, by=None),
    }
    schema = _schema()
    result = graphql_sync(schema, payload["query"], root, variable_values=payload.get("variables"))
    errors = [
        dict(zip(("type", "message"), error.original_error.args, strict=True))
        if isinstance(error.original_error, _Failure)
        else {"message": error.message}
        for error in result.errors or ()
    ]
    return ({"data": result.data} if result.data else {}) | ({"errors": errors} if errors else {})


def _connection(nodes):
    def page(_, first, after=None):
        if first > 100:
            raise _Failure("EXCESSIVE_PAGINATION", "The limit is 100 records")
        end = int(after or 0) + first
        info = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"nodes": nodes[end - first : end], "pageInfo": info}

    return page


def _actor(account):
    # Unlike REST, GraphQL leaves "[bot]" off an App's name.
    login = account.login.removesuffix("[bot]")
    return {"__typename": "Bot" if account.bot else "User", "login": login, "databaseId": account.id}


def _thread(repo, comments):
    first, entries = comments[0], [shapes.comment(repo, comment) for comment in comments]
    nodes = [
        {"fullDatabaseId": str(comment.id), "author": _actor(comment.author), "body": comment.body}
        | {"url": entry["html_url"], "diffHunk": entry["diff_hunk"], "state": "SUBMITTED"}
        | {"createdAt": entry["created_at"], "updatedAt": entry["updated_at"]}
        for comment, entry in zip(comments, entries, strict=True)
    ]
    resolver = first.resolved_by
    return {
        "id": f"PRRT_{first.id}",
        "isResolved": bool(resolver),
        "isOutdated": first.outdated,
        "viewerCanResolve": not resolver,
        "resolvedBy": resolver and {"login": resolver.login, "databaseId": resolver.id},
        "path": first.path,
        "line": entries[0]["line"],
        "originalLine": first.line,
        "diffSide": entries[0]["side"],
        "comments": _connection(nodes),
    }
