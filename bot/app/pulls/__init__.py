"""A watched pull request's life.

`polling` turns what changed into jobs. `reviewing` reviews a push. `syncing` then makes the pull request
agree with the ledger, and is safe to repeat at any time.
"""
