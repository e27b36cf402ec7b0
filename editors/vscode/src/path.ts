// Copying the path of the JSON value at the cursor.

import { posix } from "node:path";

import { env, window } from "vscode";

import { activeUri, isWithheld } from "./active.ts";
import { BUILTIN_LANGUAGES, YAML_LANGUAGES } from "./builtin.ts";
import { type Server, statusOf } from "./server.ts";

export async function copyPath(server: Server): Promise<void> {
  const uri = activeUri();
  if (uri && (await isWithheld(uri))) {
    throw new Error(
      "VS Code keeps files over 50 MiB from extensions, so the path cannot be found.",
    );
  }
  const editor = window.activeTextEditor;
  const languages = [...BUILTIN_LANGUAGES, ...YAML_LANGUAGES, "jsonl"];
  if (!editor || !languages.includes(editor.document.languageId)) {
    throw new Error("Put the cursor in a JSON file first.");
  }
  const client = await server.client();

  const { document, selection } = editor;
  const convert = client.code2ProtocolConverter;
  // The built-in extension has no such command, so its documents are lent to the server for this one.
  const isLent = !server.serves(document);
  if (isLent) {
    await client.sendNotification(
      "textDocument/didOpen",
      convert.asOpenTextDocumentParams(document),
    );
  }
  let path: string | null;
  try {
    // The server may still hold an older text, in which the cursor would mean another value.
    if ((await statusOf(client, document.uri)).document?.analysed === false) {
      throw new Error(
        `${posix.basename(document.uri.path)} is over a limit, so the path cannot be found. ` +
          "Raise the limit in the plimsoll.limits setting.",
      );
    }
    const at = convert.asTextDocumentPositionParams(document, selection.active);
    path = await client.sendRequest<string | null>("plimsoll/path", at);
  } finally {
    if (isLent) {
      await client.sendNotification(
        "textDocument/didClose",
        convert.asCloseTextDocumentParams(document),
      );
    }
  }
  if (path === null) throw new Error("There is no JSON value at the cursor.");
  await env.clipboard.writeText(path);
  window.setStatusBarMessage("Copied the path", 3000);
}
