"""Hunks and files as syntax trees, and what their names stand for."""
