"""The Slack surface, a module for each feature."""
