"""What a reviewer needs to see beside a diff, and which files belong together."""
