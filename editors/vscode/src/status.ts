// The status bar item: the file's schema and the budget in use, or why the file is not analysed.

import { posix } from "node:path";

import {
  type Disposable,
  languages,
  StatusBarAlignment,
  ThemeColor,
  Uri,
  window,
  workspace,
} from "vscode";

import { activeUri, documentAt, isWithheld } from "./active.ts";
import type { DiskChecks } from "./check.ts";
import { OPEN_LIMITS, type Remedy } from "./notify.ts";
import { type Server, statusOf } from "./server.ts";

interface View {
  text: string;
  /** Plain text: it quotes URLs that a document chose. */
  tooltip: string;
  command: string | Remedy;
  isWarning?: boolean;
}

const SETTLE_MS = 200;

const LIST_COMMANDS = {
  title: "List the Commands",
  command: "workbench.action.quickOpen",
  arguments: [">plimsoll: "],
};

function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  const unit = ["B", "KiB", "MiB"][power] ?? "GiB";
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${unit}`;
}

function schemaLabel([first, ...others]: string[]): string {
  if (first === undefined) return "No schema";
  const { path, authority, scheme } = Uri.parse(first);
  const name = scheme === "vscode" ? path.slice(1) : posix.basename(path) || authority;
  // The status bar would draw `$(name)` as an icon.
  const label = name.slice(0, 40).replaceAll("$(", "\\$(");
  return others.length > 0 ? `${label} +${others.length}` : label;
}

export class StatusItem implements Disposable {
  readonly #item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  readonly #server: Server;
  readonly #checks: DiskChecks;
  readonly #subscriptions: Disposable[];
  #timer: NodeJS.Timeout | undefined;

  constructor(server: Server, checks: DiskChecks) {
    this.#server = server;
    this.#checks = checks;
    this.#item.name = "plimsoll";
    const events = [
      server.onDidChange,
      checks.onDidChange,
      languages.onDidChangeDiagnostics,
      window.onDidChangeActiveTextEditor,
      window.tabGroups.onDidChangeTabs,
      workspace.onDidOpenTextDocument,
      workspace.onDidChangeTextDocument,
      workspace.onDidSaveTextDocument,
      workspace.onDidCloseTextDocument,
    ];
    this.#subscriptions = events.map((on) => on(this.#schedule));
    this.#schedule();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    for (const subscription of [this.#item, ...this.#subscriptions]) subscription.dispose();
  }

  readonly #schedule = (): void => {
    clearTimeout(this.#timer);
    const timer = setTimeout(() => {
      this.#view().then(
        (view) => {
          if (this.#timer === timer) this.#show(view);
        },
        (error: unknown) => {
          this.#server.log.debug("The status could not be read:", error);
        },
      );
    }, SETTLE_MS);
    this.#timer = timer;
  };

  #show(view: View | undefined): void {
    if (!view) {
      this.#item.hide();
      return;
    }
    this.#item.text = `$(${view.isWarning ? "warning" : "json"}) ${view.text}`;
    this.#item.tooltip = view.tooltip;
    this.#item.command = view.command;
    this.#item.backgroundColor = view.isWarning
      ? new ThemeColor("statusBarItem.warningBackground")
      : undefined;
    this.#item.show();
  }

  async #view(): Promise<View | undefined> {
    const uri = activeUri();
    if (!uri) return undefined;
    if (await isWithheld(uri)) return this.#withheldView(uri);
    const document = documentAt(uri);
    if (!document || !this.#server.serves(document)) return undefined;

    const client = await this.#server.ready();
    if (!client) {
      const tooltip = "plimsoll is not running. Click for the log.";
      return { text: "Not analysed", tooltip, command: "plimsoll.showLog", isWarning: true };
    }
    const status = await statusOf(client, uri);
    const { retainedBytes, openDocuments, limits } = status;
    const budget = `${size(retainedBytes)} of ${size(limits.maxOpenDocumentBytes)}`;
    const usage =
      `Open text: ${budget}, in ${openDocuments} of ${limits.maxOpenDocuments} documents. ` +
      `One document may hold ${size(limits.maxDocumentBytes)}.`;
    if (status.document?.analysed === false) {
      const tooltip = `This file is over a limit of plimsoll's. Click to raise it.\n${usage}`;
      return { text: `Not analysed · ${budget}`, tooltip, command: OPEN_LIMITS, isWarning: true };
    }
    if (document.languageId === "gwdk") {
      return { text: `plimsoll · ${budget}`, tooltip: usage, command: LIST_COMMANDS };
    }
    const { schemas } = await client
      .sendRequest<{ schemas: string[] }>("json/languageStatus", uri.toString())
      .catch(() => ({ schemas: [] }));
    const tooltip = [...schemas.map((schema) => `Schema: ${schema}`), usage].join("\n");
    return { text: `${schemaLabel(schemas)} · ${budget}`, tooltip, command: LIST_COMMANDS };
  }

  #withheldView(uri: Uri): View {
    const isChecked = this.#checks.isComplete(uri);
    const checked = `Checked from disk${this.#checks.isEdited(uri) ? " · save to check again" : ""}`;
    return {
      text: isChecked ? checked : "Not analysed · check from disk",
      tooltip: "VS Code keeps files over 50 MiB from extensions. Click to check the saved file.",
      command: "plimsoll.checkFile",
      isWarning: !isChecked,
    };
  }
}
