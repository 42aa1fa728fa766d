"""Durable work and the schedule."""
