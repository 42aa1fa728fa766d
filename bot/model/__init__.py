"""The Groq client: strict replies, the token budget and pacing."""
