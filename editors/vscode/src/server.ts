// The server's process and its language client, kept in step with settings, extensions and folders.

import { homedir } from "node:os";
import { isDeepStrictEqual } from "node:util";

import {
  Disposable,
  EventEmitter,
  type ExtensionContext,
  extensions,
  languages,
  type TextDocument,
  type Uri,
  window,
  workspace,
} from "vscode";
import {
  LanguageClient,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";

import { servedLanguages } from "./builtin.ts";
import { middleware } from "./middleware.ts";
import { inform, OPEN_SETTINGS, warn } from "./notify.ts";
import { objection } from "./program.ts";
import { associations, content, SERVER_SCHEMES, watchSchemas } from "./schemas.ts";
import { program, serverSettings } from "./settings.ts";

/** Where a person edits. Views such as the old side of a diff would only use up the budget. */
const SCHEMES = [
  "file",
  "untitled",
  "vscode",
  "vscode-local",
  "vscode-notebook-cell",
  "vscode-userdata",
  "vscode-vfs",
];

/** The answer to `plimsoll/status`. */
export interface Status {
  openDocuments: number;
  retainedBytes: number;
  limits: { maxDocumentBytes: number; maxOpenDocumentBytes: number; maxOpenDocuments: number };
  document?: { analysed: boolean };
}

export function statusOf(client: LanguageClient, uri: Uri): Promise<Status> {
  return client.sendRequest<Status>("plimsoll/status", { uri: uri.toString() });
}

export class Server implements Disposable {
  readonly log = window.createOutputChannel("plimsoll", { log: true });
  readonly #changed = new EventEmitter<void>();
  /** Fires when the server starts or stops. */
  readonly onDidChange = this.#changed.event;
  readonly #context: ExtensionContext;
  readonly #subscriptions: Disposable;
  #client: LanguageClient | undefined;
  #launched: unknown;
  /** Starts and stops take turns, so that there is never a second process. */
  #turn = Promise.resolve();

  constructor(context: ExtensionContext) {
    this.#context = context;
    const follow = () => {
      if (!isDeepStrictEqual(this.#launched, this.#launch())) void this.restart();
    };
    this.#subscriptions = Disposable.from(
      this.log,
      this.#changed,
      extensions.onDidChange(follow),
      workspace.onDidChangeWorkspaceFolders(follow),
      workspace.onDidChangeConfiguration((change) => {
        const sections = Object.keys(serverSettings());
        if (!sections.some((name) => change.affectsConfiguration(name))) return;
        void this.#sendSettings();
        follow();
      }),
      watchSchemas(
        (uri) => void this.running?.sendNotification("json/schemaContent", uri.toString()),
        () => void this.#sendAssociations(),
      ),
    );
  }

  get running(): LanguageClient | undefined {
    return this.#client?.isRunning() ? this.#client : undefined;
  }

  /** The client, once any start that is under way has ended. */
  async ready(): Promise<LanguageClient | undefined> {
    await this.#turn;
    return this.running;
  }

  /** The same, for a command that cannot do without it. */
  async client(): Promise<LanguageClient> {
    const client = await this.ready();
    if (!client) throw new Error("plimsoll is not running. Its log says why.");
    return client;
  }

  serves(document: TextDocument): boolean {
    return languages.match(this.#launch().documentSelector, document) > 0;
  }

  restart(): Promise<void> {
    this.#launched = this.#launch();
    return (this.#turn = this.stop().then(async () => {
      await this.#start();
      this.#changed.fire();
    }));
  }

  stop(): Promise<void> {
    return (this.#turn = this.#turn.then(async () => {
      const client = this.#client;
      this.#client = undefined;
      // The client logs a server that will not stop, and kills it.
      await client?.dispose().catch(() => undefined);
    }));
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  /** Everything that takes a restart to change. */
  #launch() {
    return {
      ...program(this.#context),
      documentSelector: servedLanguages().flatMap((language) =>
        SCHEMES.map((scheme) => ({ language, scheme })),
      ),
      folders: workspace.workspaceFolders?.map(({ uri }) => uri.toString()),
    };
  }

  async #start(): Promise<void> {
    const { path, flags, documentSelector } = this.#launch();
    // Left to itself, the client would try five times and report only that the connection closed.
    const why = await objection({ path, flags });
    if (why !== undefined) {
      this.log.error(why);
      warn(`plimsoll could not start: ${why}`, OPEN_SETTINGS);
      return;
    }
    const client = new LanguageClient(
      "plimsoll",
      { command: path, args: ["--stdio", ...flags], options: { cwd: homedir() } },
      {
        documentSelector,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        // Open documents are sent at once, and must not start a download that the settings forbid.
        initializationOptions: () => ({
          ...serverSettings(),
          handledSchemaProtocols: SERVER_SCHEMES,
        }),
        middleware,
      },
    );
    this.#client = client;
    client.onRequest("vscode/content", content);
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      (type > MessageType.Warning ? inform : warn)(message);
    });
    client.onDidChangeState(() => {
      void this.#sendAssociations();
      this.#changed.fire();
    });
    // The client shows the user why it could not start.
    await client.start().catch(() => undefined);
  }

  async #sendSettings(): Promise<void> {
    const settings = serverSettings();
    await (await this.ready())?.sendNotification("workspace/didChangeConfiguration", { settings });
  }

  async #sendAssociations(): Promise<void> {
    const list = await associations();
    await this.running?.sendNotification("json/schemaAssociations", list);
  }
}
