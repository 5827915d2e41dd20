"""Anthropic's Messages protocol, in which a message is a list of typed *blocks*."""
