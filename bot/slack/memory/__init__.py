"""Teaching and correcting memories in Slack."""
