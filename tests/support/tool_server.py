"""An MCP server for tests.

It speaks HTTP if its argument is a port, and otherwise uses standard input and output.
"""

import os
import sys

import anyio
from mcp.server.mcpserver import MCPServer

server = MCPServer("test")


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "not set")


@server.tool()
async def hang() -> str:
    await anyio.sleep(600)
    return ""


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1].isdigit():
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run()
