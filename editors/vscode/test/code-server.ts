// A private code-server with the packaged extension installed, and a folder of files to open in it.

import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

/** Texts by their path. Anything but a string is written as JSON. */
export type Files = Record<string, unknown>;

const VSIX = join(import.meta.dirname, "../plimsoll.vsix");

const QUIET = {
  "chat.disableAIFeatures": true,
  "files.autoSave": "off",
  "js/ts.tsserver.automaticTypeAcquisition.enabled": false,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "workbench.editor.useModal": "off",
  "workbench.editorLargeFileConfirmation": 1024,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** The real path of a program on `PATH`. */
export function program(name: string): string {
  return realpathSync(execFileSync("which", [name], { encoding: "utf8" }).trim());
}

/** A path in the conda environment that holds code-server. */
export function installed(path: string): string {
  return join(program("code-server"), "../..", path);
}

export class CodeServer {
  readonly #home = mkdtempSync(join(tmpdir(), "plimsoll-vscode-"));
  /** The folder that is opened. */
  readonly folder = join(this.#home, "café orders");
  readonly userSettings = join(this.#home, "data/User/settings.json");
  #stop: (() => Promise<unknown>) | undefined;

  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      const path = name.startsWith("/") ? name : join(this.folder, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
    }
  }

  configure(settings: object): void {
    this.write({ [this.userSettings]: { ...QUIET, ...settings } });
  }

  /** Gives the host and port that it listens on. `extensions` are .vsix files to install beside ours. */
  async start(extensions: string[] = []): Promise<string> {
    const env = {
      PATH: process.env.PATH,
      HOME: this.#home,
      EXTENSIONS_GALLERY: "{}",
      PLIMSOLL_OFFLINE: "1",
    };
    const node = installed("bin/node");
    const args = [
      installed("share/code-server/out/node/entry.js"),
      `--user-data-dir=${this.#home}/data`,
      `--extensions-dir=${this.#home}/extensions`,
    ];
    const installs = [VSIX, ...extensions].map((vsix) => `--install-extension=${vsix}`);
    execFileSync(node, [...args, ...installs], { env });

    const disabled = ["telemetry", "update-check", "proxy", "workspace-trust"];
    args.push("--bind-addr=127.0.0.1:0", "--auth=none", ...disabled.map((it) => `--disable-${it}`));
    const child = spawn(node, args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(child, "exit");
    this.#stop = () => {
      // Its extension hosts and their servers are in its process group.
      if (child.pid && child.exitCode === null) process.kill(-child.pid, "SIGKILL");
      return exited;
    };
    for await (const line of createInterface(child.stdout)) {
      const address = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (!address) continue;
      child.stdout.resume();
      return address;
    }
    throw new Error("code-server ended before it listened");
  }

  async stop(): Promise<void> {
    await this.#stop?.();
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 3 });
  }
}
