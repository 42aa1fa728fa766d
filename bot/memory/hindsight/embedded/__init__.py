"""Running a Hindsight and its PostgreSQL on this machine."""
