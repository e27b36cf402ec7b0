// The official clients get the same from a real server directly, behind the guard, and over the bridge.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createSecureServer } from "node:https";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const { PLIMSOLL } = process.env;
const here = import.meta.dirname;
const everything = [
  process.execPath,
  "--require",
  join(here, "../../mcp/clients/loopback.cjs"),
  join(here, "node_modules/@modelcontextprotocol/server-everything/dist/index.js"),
];
const guard = (...words) => [PLIMSOLL, "guard", "mcp", ...words];
const identity = { name: "plimsoll-guard-test", version: "1" };
const root = mkdtempSync(join(tmpdir(), "plimsoll-guard-"));
const env = { PLIMSOLL_OFFLINE: "1", PLIMSOLL_CACHE_DIR: root, PLIMSOLL_MCP_TOKEN: "a-test-token" };
const launch = ([command, ...args]) => ({ command, args, env, stderr: "ignore" });
after(() => rmSync(root, { recursive: true }));

/** Starts a server that lasts as long as the test `t`, and gives the match for `ready` in its log. */
async function start(t, [command, ...args], more, ready) {
  const options = { env: { ...process.env, ...env, ...more }, stdio: ["ignore", "ignore", "pipe"] };
  const server = spawn(command, args, options);
  t.after(() => server.kill());
  let log = "";
  return new Promise((resolve, reject) => {
    server.stderr.on("data", (text) => ready.test((log += text)) && resolve(log.match(ready)[0]));
    server.on("exit", () => reject(new Error(log)));
  });
}

async function everythingOverHttp(t) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const PORT = probe.address().port;
  await once(probe.close(), "close");
  await start(t, [...everything, "streamableHttp"], { PORT }, /listening/);
  return `http://127.0.0.1:${PORT}/mcp`;
}

/** Uses results, errors, notifications, the server's own requests, cancellation and a timeout. */
async function current(words) {
  const capabilities = { sampling: {}, roots: {}, elicitation: { form: {} } };
  const client = new Client(identity, { capabilities, versionNegotiation: { mode: "auto" } });
  const sampled = { model: "none", role: "assistant", content: { type: "text", text: "aye" } };
  client.setRequestHandler("sampling/createMessage", () => sampled);
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///harbour" }] }));
  client.setRequestHandler("elicitation/create", () => ({ action: "decline" }));
  const logged = new Promise((seen) =>
    client.setNotificationHandler("notifications/message", seen),
  );
  await client.connect(new StdioClientTransport(launch(words)));
  try {
    const call = (name, args = {}, options) =>
      client.callTool({ name, arguments: args }, options).catch(String);
    const slow = (options) =>
      call("trigger-long-running-operation", { duration: 0.9, steps: 9 }, options);
    const [progress, stopper] = [[], new AbortController()];
    return [
      // This one belongs to no request, so over HTTP it comes on the server's own stream.
      await logged,
      await client.listTools(),
      await client.listPrompts(),
      await client.readResource((await client.listResources()).resources[0]),
      await call("echo", { message: "é😀\n".repeat(10_000) }),
      await call("get-sum", { a: "not a number" }),
      await call("get-tiny-image"),
      await call("get-roots-list"),
      await call("trigger-sampling-request", { prompt: "well?" }),
      await call("trigger-elicitation-request"),
      await Promise.all([
        slow({ onprogress: (step) => progress.push(step) }),
        slow({ signal: stopper.signal, onprogress: () => stopper.abort("enough") }),
        slow({ timeout: 50 }),
        ...Array.from({ length: 100 }, (_, a) => call("get-sum", { a, b: 1 })),
      ]),
      // The client may take the result before the last step, if they arrive together.
      progress.slice(0, 1),
    ];
  } finally {
    await client.close();
  }
}

async function older(words) {
  const client = new OlderClient(identity);
  await client.connect(new OlderTransport(launch(words)));
  const call = { name: "get-structured-content", arguments: { location: "Chicago" } };
  const seen = async () => [await client.listPrompts(), await client.callTool(call)];
  return seen().finally(() => client.close());
}

/** Makes one call with the Python client, which tries the stateless era first. */
async function python(words, name = "get-sum", args = { a: 1, b: 2 }) {
  const given = JSON.stringify({ server: launch(words), name, args });
  const { stdout } = await promisify(execFile)("python", [join(here, "call.py"), given]);
  return JSON.parse(stdout);
}

for (const use of [current, older, python]) {
  test(`server-everything with the ${use.name} client`, async (t) => {
    const direct = await use(everything);
    assert.match(JSON.stringify(direct), /is 3\.|temperature/);
    assert.deepEqual(await use(guard("--", ...everything)), direct);
    assert.deepEqual(await use(guard("--url", await everythingOverHttp(t))), direct);
    if (use === current) {
      assert.deepEqual(await use(guard("--strict", "--max-memory", "1GiB", ...everything)), direct);
    }
  });
}

test("plimsoll mcp --http behind the bridge, in both eras", async (t) => {
  writeFileSync(join(root, "a.json"), '{"keel": [1, 2,]}');
  const server = [PLIMSOLL, "mcp", "--root", root];
  const url = await start(t, [...server, "--http", "127.0.0.1:0"], {}, /http:\S+\/mcp/);
  const bridge = guard("--url", url, "--header", "Authorization: Bearer ${PLIMSOLL_MCP_TOKEN}");
  const call = { name: "check", arguments: { path: "a.json" } };
  const check = async (words, mode) => {
    const client = new Client(identity, { versionNegotiation: { mode } });
    await client.connect(new StdioClientTransport(launch(words)));
    const seen = async () => [client.getNegotiatedProtocolVersion(), await client.callTool(call)];
    return seen().finally(() => client.close());
  };
  for (const [mode, version] of [
    ["legacy", "2025-11-25"],
    ["auto", "2026-07-28"],
  ]) {
    const direct = await check(server, mode);
    assert.deepEqual([direct[0], /comma/i.test(JSON.stringify(direct))], [version, true]);
    assert.deepEqual(await check(bridge, mode), direct);
    assert.deepEqual(await check(guard("--", ...server), mode), direct);
  }
  const withPython = (words) => python(words, call.name, call.arguments);
  assert.deepEqual(await withPython(bridge), await withPython(server));
  await assert.rejects(check(guard("--url", url), "legacy"));
});

test("over HTTPS, a certificate is trusted only if its authority is", async (t) => {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(root, name));
  const make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext basicConstraints=CA:FALSE";
  const names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert];
  await promisify(execFile)("openssl", [...make.split(" "), ...names]);
  const answer = (_, response) => response.end('{"jsonrpc":"2.0","id":1,"result":{}}');
  const server = createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const ping = async (flags = [], variables = {}) => {
    const [command, ...args] = guard(
      "--url",
      `https://127.0.0.1:${server.address().port}`,
      "--grace",
      "60",
      ...flags,
    );
    const running = promisify(execFile)(command, args, { env: { ...env, ...variables } });
    running.child.stdin.end('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    return JSON.parse((await running).stdout);
  };
  assert.equal((await ping()).error.data.code, "guard_http_unreachable");
  assert.deepEqual((await ping(["--ca-file", cert])).result, {});
  assert.deepEqual((await ping([], { SSL_CERT_FILE: cert })).result, {});
  await assert.rejects(ping(["--ca-file", key]), /no PEM certificate/);
});

test("with --restart and --request-timeout, a client outlives its server", async (t) => {
  const record = join(root, "server.pid");
  const server = ["sh", "-c", `echo $$ >'${record}'; exec "$@"`, "sh", ...everything];
  const client = new Client(identity, { capabilities: { sampling: {} } });
  const sampled = { model: "none", role: "assistant", content: { type: "text", text: "aye" } };
  client.setRequestHandler("sampling/createMessage", () => sampled);
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const words = guard("--restart", "--request-timeout", "10", "--", ...server);
  await client.connect(new StdioClientTransport(launch(words)));
  t.after(() => client.close());
  const call = (name, args, options) => client.callTool({ name, arguments: args }, options);
  const slow = (args, options) => call("trigger-long-running-operation", args, options);
  const failsWith = (code) => (error) => error.data.code === code;

  const changed = new Promise((seen) =>
    client.setNotificationHandler("notifications/prompts/list_changed", seen),
  );
  const onprogress = () => process.kill(Number(readFileSync(record, "utf8")), "SIGKILL");
  const killed = slow({ duration: 60, steps: 60 }, { onprogress });
  await assert.rejects(killed, failsWith("guard_server_restarted"));
  await changed;
  const answer = await call("trigger-sampling-request", { prompt: "well?" });
  assert.match(answer.content[0].text, /aye/);

  await Promise.all([
    assert.rejects(slow({ duration: 11, steps: 1 }), failsWith("guard_request_timeout")),
    slow({ duration: 12, steps: 12 }, { onprogress() {} }).then((it) => assert.ok(!it.isError)),
  ]);
  // The client may take the last step after its result, and complain of that.
  const others = errors.filter((error) => !/progress/.test(error.message));
  assert.deepEqual(others, []);
});
