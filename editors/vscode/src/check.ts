// Checking a saved file with `plimsoll check`, which is how one over 50 MiB gets diagnostics.

import { basename, dirname } from "node:path";

import {
  commands,
  Diagnostic,
  DiagnosticSeverity,
  Disposable,
  EventEmitter,
  type ExtensionContext,
  type FileSystemWatcher,
  languages,
  ProgressLocation,
  Range,
  RelativePattern,
  type Tab,
  TabInputText,
  type Uri,
  window,
  workspace,
} from "vscode";

import { activeUri } from "./active.ts";
import { inform, warn } from "./notify.ts";
import { type Outcome, run } from "./program.ts";
import { associations } from "./schemas.ts";
import { program, serverSettings } from "./settings.ts";

const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

interface Finding {
  line: number;
  utf16Column: number;
  endLine: number;
  utf16EndColumn: number;
  severity: keyof typeof SEVERITIES;
  code?: string | number | null;
  message: string;
}

interface Report {
  diagnostics: Finding[];
  unchecked: { reason: string }[];
  summary: { syntaxOnly: number };
}

function toDiagnostic(found: Finding): Diagnostic {
  const range = new Range(
    found.line - 1,
    found.utf16Column - 1,
    found.endLine - 1,
    found.utf16EndColumn - 1,
  );
  const diagnostic = new Diagnostic(range, found.message, SEVERITIES[found.severity]);
  return Object.assign(diagnostic, { source: "plimsoll check", code: found.code ?? undefined });
}

export class DiskChecks implements Disposable {
  readonly #changed = new EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #diagnostics = languages.createDiagnosticCollection("plimsoll check");
  /** The files whose results are shown. A change on disk ends that. */
  readonly #checked = new Map<string, { isComplete: boolean; watcher: FileSystemWatcher }>();
  readonly #context: ExtensionContext;
  readonly #subscriptions: Disposable;

  constructor(context: ExtensionContext) {
    this.#context = context;
    const forget = ({ input }: Tab) => {
      if (input instanceof TabInputText) this.#forget(input.uri);
    };
    this.#subscriptions = Disposable.from(
      this.#changed,
      this.#diagnostics,
      // A tab turning dirty is the only sign that a file over 50 MiB was edited.
      window.tabGroups.onDidChangeTabs(({ changed, closed }) => {
        [...changed.filter((tab) => tab.isDirty), ...closed].forEach(forget);
      }),
    );
  }

  isComplete(uri: Uri): boolean {
    return this.#checked.get(uri.toString())?.isComplete ?? false;
  }

  async checkActiveFile(): Promise<void> {
    const uri = activeUri();
    if (uri?.scheme !== "file") throw new Error("Open a file that is saved on disk first.");
    if (window.tabGroups.activeTabGroup.activeTab?.isDirty) {
      throw new Error("Save the file first: it is checked as it is on disk.");
    }
    const name = basename(uri.fsPath);
    const outcome = await this.#run(uri);
    if (!outcome) return;
    if (!outcome.stdout) throw new Error(outcome.stderr);

    const { diagnostics, unchecked, summary } = JSON.parse(outcome.stdout) as Report;
    this.#forget(uri);
    const shown = languages.getDiagnostics(uri);
    const isNew = ({ range }: Diagnostic) => !shown.some((old) => old.range.intersection(range));
    this.#diagnostics.set(uri, diagnostics.map(toDiagnostic).filter(isNew));
    this.#remember(uri, unchecked.length === 0);
    if (diagnostics.length > 0) await commands.executeCommand("workbench.actions.view.problems");

    if (unchecked[0]) {
      warn(`${name} was not checked in full. ${unchecked[0].reason}`);
      return;
    }
    const count = `${diagnostics.length || "no"} problem${diagnostics.length === 1 ? "" : "s"}`;
    const scope =
      summary.syntaxOnly > 0 ? " It has no schema, so only its syntax was checked." : "";
    inform(`${name} has ${count}.${scope}`);
  }

  dispose(): void {
    this.#subscriptions.dispose();
    for (const { watcher } of this.#checked.values()) watcher.dispose();
  }

  #remember(uri: Uri, isComplete: boolean): void {
    const watcher = workspace.createFileSystemWatcher(
      new RelativePattern(dirname(uri.fsPath), "*"),
    );
    for (const on of [watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete]) {
      on((changed) => {
        if (changed.fsPath === uri.fsPath) this.#forget(uri);
      });
    }
    this.#checked.set(uri.toString(), { isComplete, watcher });
    this.#changed.fire();
  }

  #forget(uri: Uri): void {
    this.#diagnostics.delete(uri);
    this.#checked.get(uri.toString())?.watcher.dispose();
    if (this.#checked.delete(uri.toString())) this.#changed.fire();
  }

  /** Gives nothing if the user cancels. */
  async #run(uri: Uri): Promise<Outcome | undefined> {
    const { path, flags } = program(this.#context);
    const args = ["check", "--output-format=json", "--settings=-", ...flags, "--", uri.fsPath];
    const cwd = workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? dirname(uri.fsPath);
    const settings = serverSettings();
    for (const { fileMatch, uri: url } of await associations()) {
      settings.json.schemas.push({ fileMatch, url });
    }
    const progress = { location: ProgressLocation.Notification, cancellable: true };
    return window.withProgress({ ...progress, title: "Checking the file" }, async (_, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => {
        abort.abort();
      });
      try {
        return await run(path, args, {
          cwd,
          input: JSON.stringify(settings),
          signal: abort.signal,
        });
      } catch (error) {
        if (token.isCancellationRequested) return undefined;
        throw error;
      }
    });
  }
}
