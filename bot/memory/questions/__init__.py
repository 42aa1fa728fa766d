"""Answering a question with stored memories, verbatim. A model may choose them, and never words them."""
