"""OpenAI's Responses protocol, in which the input and the output are lists of typed *items*."""
