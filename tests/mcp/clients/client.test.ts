// The official TypeScript clients use every tool, over both transports and in both eras.
import assert from "node:assert/strict";
import { env } from "node:process";
import { it } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import calls from "./calls.json" with { type: "json" };

const MIB = 1 << 20;
const info = { name: "plimsoll-test", version: "1" };
const program = {
  command: env.PLIMSOLL ?? "plimsoll",
  args: ["mcp", "--root", "project", "--offline", "--catalog", "none", "--log-level", "off"],
};
const url = new URL(env.PLIMSOLL_MCP_URL ?? "");
const token = {
  requestInit: { headers: { Authorization: `Bearer ${env.PLIMSOLL_MCP_TOKEN ?? ""}` } },
};

interface Connected {
  listTools(): Promise<{ tools: { name: string }[] }>;
  callTool(call: {
    name: string;
    arguments: Record<string, unknown>;
  }): Promise<Record<string, unknown>>;
  close(): Promise<void>;
}

async function useEveryTool(client: Connected): Promise<void> {
  try {
    // From here on, the client checks each result against its tool's output schema.
    const { tools } = await client.listTools();
    assert.deepEqual(new Set(tools.map((it) => it.name)), new Set(calls.map((it) => it.name)));
    const check = (text: string) =>
      client.callTool({ name: "check", arguments: { text, language: "json" } });
    await assert.rejects(check("1".repeat(MIB / 2 + 1)), /--max-argument-string-bytes/);
    await assert.rejects(check("1".repeat(2 * MIB)), /--max-message-bytes/);
    const outside = await client.callTool({ name: "read", arguments: { path: "../calls.json" } });
    assert.equal(outside.isError, true);

    const text = JSON.stringify("x".repeat(MIB / 2 - 1000));
    const large = await client.callTool({ name: "format", arguments: { text, language: "json" } });
    assert.deepEqual(large.structuredContent, { text, changed: false });
    await Promise.all(
      calls.map(async ({ has, ...call }) => {
        const found = (await client.callTool(call)).structuredContent as object;
        assert.deepEqual(found, { ...found, ...has });
      }),
    );
  } finally {
    await client.close();
  }
}

for (const transport of ["stdio", "HTTP"]) {
  it(`the first SDK, over ${transport}`, async () => {
    const client = new OldClient(info);
    await client.connect(transport === "stdio" ? new OldStdio(program) : new OldHttp(url, token));
    await useEveryTool(client);
  });

  for (const [mode, version] of [
    ["legacy", "2025-11-25"],
    ["auto", "2026-07-28"],
  ] as const) {
    it(`the second SDK at ${version}, over ${transport}`, async () => {
      const client = new Client(info, { versionNegotiation: { mode } });
      await client.connect(
        transport === "stdio"
          ? new StdioClientTransport(program)
          : new StreamableHTTPClientTransport(url, token),
      );
      const agreed = client.getNegotiatedProtocolVersion();
      await useEveryTool(client);
      assert.equal(agreed, version);
    });
  }
}
