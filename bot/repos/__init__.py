"""A repository at one commit, read through git with nothing checked out or run."""
