"""Google's Gemini protocol, in which a conversation is a list of *contents* that have *parts*."""
