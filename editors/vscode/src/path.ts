// Copying the path of the JSON value at the cursor.

import { env, window } from "vscode";

import { BUILTIN_LANGUAGES } from "./builtin.ts";
import type { Server } from "./server.ts";

export async function copyPath(server: Server): Promise<void> {
  const editor = window.activeTextEditor;
  if (!editor || ![...BUILTIN_LANGUAGES, "jsonl"].includes(editor.document.languageId)) {
    throw new Error("Put the cursor in a JSON file of up to 50 MiB first.");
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
