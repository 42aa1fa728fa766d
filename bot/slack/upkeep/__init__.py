"""The digest and audits in Slack."""
