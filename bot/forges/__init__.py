"""A link becomes a diff."""
