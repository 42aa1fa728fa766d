"""Checks that go by a name, and making them from a rule's words."""
