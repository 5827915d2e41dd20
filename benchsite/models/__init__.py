"""The things that benchsite measures, each behind the `Model` protocol in `base`.

There are six kinds of model: an `endpoint` (one HTTP server), a `pool` of endpoints, a `command`, a
Python `function`, an `http_application`, and an `arm` (a built-in solver of coordination cases).
`resources` creates them from their settings.

An endpoint has two parts. Its provider, from `providers`, knows what to say to the server and how
to read the reply. Its transport, from `transport`, carries the bytes.
"""
