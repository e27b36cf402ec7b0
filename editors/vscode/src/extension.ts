// The entry point: it joins the parts, and holds the table of commands.

import { commands, type ExtensionContext } from "vscode";

import { offerHandOverOnce, showHandOver } from "./builtin.ts";
import { DiskChecks } from "./check.ts";
import { inform, warn } from "./notify.ts";
import { copyPath } from "./path.ts";
import { Server } from "./server.ts";
import { StatusItem } from "./status.ts";

let active: Server | undefined;

async function clearCache(server: Server): Promise<void> {
  await (await server.client()).sendRequest("plimsoll/clearSchemaCache");
  inform("The schema cache is empty.");
}

/** A command that fails says why in a notification; VS Code's own report is a modal dialog. */
function register(name: string, action: () => unknown) {
  return commands.registerCommand(`plimsoll.${name}`, async () => {
    try {
      await action();
    } catch (error) {
      warn(error instanceof Error ? error.message : String(error));
    }
  });
}

export function activate(context: ExtensionContext): void {
  const server = (active = new Server(context));
  const checks = new DiskChecks(context);
  void server.restart();
  context.subscriptions.push(
    server,
    checks,
    new StatusItem(server, checks),
    register("restart", () => server.restart()),
    register("copyPath", () => copyPath(server)),
    register("checkFile", () => checks.checkActiveFile()),
    register("clearCache", () => clearCache(server)),
    register("handOver", showHandOver),
    register("showLog", () => {
      server.log.show();
    }),
  );
  void offerHandOverOnce(context);
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}
