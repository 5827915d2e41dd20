"""OpenAI's chat completions protocol, with the variations of the many servers that imitate it.

`provider` builds requests, `reply` reads answers, and `errors` reads failures.
"""
