"""Reviews as one document for another tool. Each format is a pure function of `Annotated`."""
