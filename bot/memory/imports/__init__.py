"""Importing memories: reading a file, then planning and applying its changes."""
