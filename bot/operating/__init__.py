"""Looking after an install: backups, health and housekeeping."""
