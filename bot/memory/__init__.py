"""What the team decided: records, scope, search, questions and hygiene."""
