// Checking a saved file with `plimsoll check`, which is how one over 50 MiB gets diagnostics.
//
// The findings stay while the user edits, and are renewed by each save. They go when the tab closes,
// another program changes the file, or live analysis takes over.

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

import { activeUri, documentAt } from "./active.ts";
import { inform, warn } from "./notify.ts";
import { type Outcome, run } from "./program.ts";
import { withSettingRemedy } from "./remedy.ts";
import { associations } from "./schemas.ts";
import { program, serverSettings } from "./settings.ts";

const SOURCE = "plimsoll check";
/** The source of the server's diagnostics. */
const LIVE_SOURCE = "plimsoll";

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
  const diagnostic = new Diagnostic(
    range,
    withSettingRemedy(found.message),
    SEVERITIES[found.severity],
  );
  return Object.assign(diagnostic, { source: SOURCE, code: found.code ?? undefined });
}

/** A file whose findings are shown. */
interface Checked {
  uri: Uri;
  /** The file's time and size when it was checked. */
  stamp: string;
  isComplete: boolean;
  /** Whether the editor holds changes that the findings know nothing of. */
  isEdited: boolean;
  /** Stops the check that a save started, if that is still running. */
  renewal?: AbortController;
  watcher: FileSystemWatcher;
}

function stampOf(uri: Uri): Thenable<string> {
  return workspace.fs.stat(uri).then(
    ({ mtime, size }) => `${mtime} ${size}`,
    () => "missing",
  );
}

export class DiskChecks implements Disposable {
  readonly #changed = new EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #diagnostics = languages.createDiagnosticCollection(SOURCE);
  readonly #checked = new Map<string, Checked>();
  readonly #context: ExtensionContext;
  readonly #subscriptions: Disposable;

  constructor(context: ExtensionContext) {
    this.#context = context;
    const checkedIn = ({ input }: Tab) =>
      input instanceof TabInputText ? this.#checked.get(input.uri.toString()) : undefined;
    this.#subscriptions = Disposable.from(
      this.#changed,
      this.#diagnostics,
      // Its tab is the only sign that a file over 50 MiB was edited or saved.
      window.tabGroups.onDidChangeTabs(({ changed, closed }) => {
        for (const tab of changed) {
          const checked = checkedIn(tab);
          if (checked) this.#followEdits(checked, tab.isDirty);
        }
        const stillOpen = window.tabGroups.all.flatMap(({ tabs }) => tabs.map(checkedIn));
        for (const checked of closed.map(checkedIn)) {
          if (checked && !stillOpen.includes(checked)) this.#forget(checked.uri);
        }
      }),
      languages.onDidChangeDiagnostics(({ uris }) => {
        for (const uri of uris) this.#dropRepeats(uri);
      }),
    );
  }

  isComplete(uri: Uri): boolean {
    return this.#checked.get(uri.toString())?.isComplete ?? false;
  }

  isEdited(uri: Uri): boolean {
    return this.#checked.get(uri.toString())?.isEdited ?? false;
  }

  async checkActiveFile(): Promise<void> {
    const uri = activeUri();
    if (uri?.scheme !== "file") throw new Error("Open a file that is saved on disk first.");
    if (window.tabGroups.activeTabGroup.activeTab?.isDirty) {
      throw new Error("Save the file first: it is checked as it is on disk.");
    }
    const name = basename(uri.fsPath);
    const report = await this.#check(uri, ProgressLocation.Notification, new AbortController());
    if (!report) return;

    const { diagnostics, unchecked, summary } = report;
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
    for (const { uri } of this.#checked.values()) this.#forget(uri);
    this.#subscriptions.dispose();
  }

  /** Checks a file and shows the findings. Gives nothing if it is cancelled. */
  async #check(
    uri: Uri,
    location: ProgressLocation,
    abort: AbortController,
  ): Promise<Report | undefined> {
    const stamp = await stampOf(uri);
    const outcome = await this.#run(uri, location, abort);
    if (!outcome || abort.signal.aborted) return undefined;
    if (!outcome.stdout) throw new Error(outcome.stderr);
    const report = JSON.parse(outcome.stdout) as Report;

    this.#forget(uri);
    // The user may have closed the file, or gone on typing, while it was checked.
    const tab = window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .find(({ input }) => input instanceof TabInputText && input.uri.fsPath === uri.fsPath);
    if (!tab) return report;
    const isComplete = report.unchecked.length === 0;
    const watcher = this.#watch(uri);
    this.#checked.set(uri.toString(), { uri, stamp, isComplete, isEdited: tab.isDirty, watcher });
    this.#diagnostics.set(uri, report.diagnostics.map(toDiagnostic));
    this.#dropRepeats(uri);
    this.#changed.fire();
    return report;
  }

  /** Leaves only the findings that nothing else reports. */
  #dropRepeats(uri: Uri): void {
    if (!this.#checked.has(uri.toString())) return;
    const others = languages.getDiagnostics(uri).filter(({ source }) => source !== SOURCE);
    if (others.some(({ source }) => source === LIVE_SOURCE)) {
      this.#forget(uri);
      return;
    }
    const own = this.#diagnostics.get(uri) ?? [];
    const kept = own.filter(({ range }) => !others.some((it) => it.range.intersection(range)));
    if (kept.length < own.length) this.#diagnostics.set(uri, kept);
  }

  #followEdits(checked: Checked, isDirty: boolean): void {
    if (checked.isEdited === isDirty) return;
    checked.isEdited = isDirty;
    this.#changed.fire();
    if (!isDirty) {
      void this.#renew(checked);
    } else if (documentAt(checked.uri) && !this.#diagnostics.get(checked.uri)?.length) {
      // There is nothing to keep, and so no reason to check it at every save.
      this.#forget(checked.uri);
    }
  }

  /** Checks a file again, unless its tab turned clean only because the edits were undone. */
  async #renew(checked: Checked): Promise<void> {
    checked.renewal?.abort();
    const renewal = (checked.renewal = new AbortController());
    try {
      if ((await stampOf(checked.uri)) === checked.stamp) return;
      await this.#check(checked.uri, ProgressLocation.Window, renewal);
    } catch (error) {
      this.#forget(checked.uri);
      warn(`${basename(checked.uri.fsPath)} could not be checked again. ${String(error)}`);
    } finally {
      if (checked.renewal === renewal) delete checked.renewal;
    }
  }

  /** Forgets a file's findings when another program changes it. */
  #watch(uri: Uri): FileSystemWatcher {
    const watcher = workspace.createFileSystemWatcher(
      new RelativePattern(dirname(uri.fsPath), "*"),
    );
    const look = async (changed: Uri) => {
      if (changed.fsPath !== uri.fsPath) return;
      const stamp = await stampOf(uri);
      const checked = this.#checked.get(uri.toString());
      const mayBeOwnSave = checked?.isEdited === true || checked?.renewal !== undefined;
      if (!mayBeOwnSave && checked?.stamp !== stamp) this.#forget(uri);
    };
    for (const on of [watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete]) on(look);
    return watcher;
  }

  #forget(uri: Uri): void {
    const checked = this.#checked.get(uri.toString());
    if (!checked) return;
    this.#checked.delete(uri.toString());
    this.#diagnostics.delete(uri);
    checked.renewal?.abort();
    checked.watcher.dispose();
    this.#changed.fire();
  }

  async #run(
    uri: Uri,
    location: ProgressLocation,
    abort: AbortController,
  ): Promise<Outcome | undefined> {
    const { path, flags } = program(this.#context);
    const args = ["check", "--output-format=json", "--settings=-", ...flags, "--", uri.fsPath];
    const cwd = workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? dirname(uri.fsPath);
    const settings = serverSettings();
    for (const { fileMatch, uri: url } of await associations()) {
      settings.json.schemas.push({ fileMatch, url });
    }
    const progress = { location, cancellable: true };
    return window.withProgress({ ...progress, title: "Checking the file" }, async (_, token) => {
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
        if (abort.signal.aborted) return undefined;
        throw error;
      }
    });
  }
}
