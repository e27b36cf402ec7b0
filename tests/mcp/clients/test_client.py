"""The official Python client uses every tool, over both transports and in both eras."""

import json
import os
import unittest
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

MIB = 1 << 20
CALLS = json.loads(Path("calls.json").read_text(encoding="utf-8"))
ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
FLAGS = ["mcp", "--root", "project", "--offline", "--catalog", "none", "--log-level", "off"]


class EveryTool(unittest.IsolatedAsyncioTestCase):
    async def use(self, client: Client, version: str) -> None:
        self.assertEqual(client.protocol_version, version)
        listed = await client.list_tools()
        self.assertEqual({tool.name for tool in listed.tools}, {call["name"] for call in CALLS})
        for size, flag in [(MIB // 2 + 1, "string-bytes"), (2 * MIB, "--max-message-bytes")]:
            with self.assertRaisesRegex(MCPError, flag):
                await client.call_tool("check", {"text": "1" * size, "language": "json"})
        self.assertTrue((await client.call_tool("read", {"path": "../calls.json"})).is_error)

        # This client caps an event at 1 MiB, and this reply is just under that.
        text = json.dumps("x" * (MIB // 2 - 1000))
        large = await client.call_tool("format", {"text": text, "language": "json"})
        self.assertEqual(large.structured_content, {"text": text, "changed": False})
        for call in CALLS:
            found = (await client.call_tool(call["name"], call["arguments"])).structured_content
            self.assertEqual(found, found | call["has"])

    async def test_stdio(self) -> None:
        program = StdioServerParameters(command=os.environ["PLIMSOLL"], args=FLAGS)
        for mode, version in ERAS.items():
            async with Client(program, mode=mode) as client:
                await self.use(client, version)

    async def test_http(self) -> None:
        headers = {"Authorization": f"Bearer {os.environ['PLIMSOLL_MCP_TOKEN']}"}
        for mode, version in ERAS.items():
            async with httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as web:
                transport = streamable_http_client(os.environ["PLIMSOLL_MCP_URL"], http_client=web)
                async with Client(transport, mode=mode) as client:
                    await self.use(client, version)
