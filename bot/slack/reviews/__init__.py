"""Reviews in Slack: asking for one, its thread, and verdicts."""
