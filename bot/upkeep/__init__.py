"""Keeping memory true and useful: the digest, audits and statistics."""
