// The client under test for `conformance client`: the official one on stdio, behind the bridge.
import process from "node:process";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { env } = process;
const isStateless = env.MCP_CONFORMANCE_PROTOCOL_VERSION >= "2026-07-28";
const client = new Client(
  { name: "plimsoll-guard-test", version: "1" },
  {
    capabilities: { elicitation: { form: { applyDefaults: true } }, roots: {}, sampling: {} },
    versionNegotiation: { mode: isStateless ? "auto" : "legacy" },
  },
);
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));

const args = ["guard", "mcp", "--url", process.argv.at(-1)];
await client.connect(new StdioClientTransport({ command: env.PLIMSOLL, args }));
const offers = client.getServerCapabilities() ?? {};

const { tools } = offers.tools ? await client.listTools() : { tools: [] };
const given = JSON.parse(env.MCP_CONFORMANCE_CONTEXT ?? "{}").toolCalls;
const anyArguments = { a: 1, b: 2, region: "north", schema: tools[0]?.inputSchema };
for (const call of given ?? tools.map(({ name }) => ({ name, arguments: anyArguments }))) {
  // Some scenarios answer badly on purpose, and judge only what was sent.
  await client.callTool(call).catch((error) => process.stderr.write(`${error}\n`));
}
if (env.MCP_CONFORMANCE_SCENARIO === "http-standard-headers") {
  await client.readResource((await client.listResources()).resources[0]);
  await client.getPrompt({ name: (await client.listPrompts()).prompts[0].name });
}
await client.close();
