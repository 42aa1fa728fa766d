"""Reviews in Slack."""
