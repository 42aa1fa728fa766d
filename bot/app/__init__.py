"""Every use case, once. A surface parses a request, calls one of these with a `Caller`, and draws."""
