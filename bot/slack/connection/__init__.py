"""What every Slack feature shares: payloads in, calls out, and who is asking."""
