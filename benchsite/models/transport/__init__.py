"""Carries bytes to a server and back, with retries and pacing. It knows no model's protocol.

Start with `client.Transport`. It gives each thread one `connection.Connection`, of one of two
kinds:

- `via_httpx` carries every request that uses TLS or a proxy;
- `plain` carries plain HTTP straight to a server, at a small part of httpx's cost in CPU.

Nothing is imported here, because a run over plain HTTP must not pay for importing httpx.
"""
