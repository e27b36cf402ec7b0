"""Makes the one tool call that its argument describes, and prints what came of it."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def main() -> None:
    given = json.loads(sys.argv[1])
    server = {key: given["server"][key] for key in ("command", "args", "env")}
    async with Client(StdioServerParameters(**server)) as client:
        result = await client.call_tool(given["name"], given["args"])
        print(json.dumps([client.protocol_version, result.model_dump(mode="json")]))


asyncio.run(main())
