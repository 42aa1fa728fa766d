"""Coding agents as a surface, over the Model Context Protocol."""
