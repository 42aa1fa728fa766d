"""The services that host repositories.

Each is a package here, named below. Its `__init__` has the `SHAPES` of its links, and its `client` module
has a `Client`, which is a `Forge`. Where several could be meant, the earlier one is preferred.
"""

FORGES = ("github", "gitlab", "gitea")
