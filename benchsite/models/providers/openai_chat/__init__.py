"""OpenAI's chat completions protocol, with the variations of the many servers that imitate it.

`provider` builds requests, and `reply` reads answers.
"""
