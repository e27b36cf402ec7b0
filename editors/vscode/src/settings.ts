// What the server is told of the user's settings. A workspace may be a stranger's, so whatever runs a
// program, grants trust or raises a limit is read from user settings alone.

import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";

import { type ExtensionContext, Uri, workspace } from "vscode";

/** An entry of `json.schemas`. */
export interface SchemaSetting {
  fileMatch?: string[];
  url?: string;
  schema?: unknown;
  /** The server may download `url`, from whatever host, unless this is false. */
  trusted?: boolean;
}

/** The program to run, and the flags that its server and `check` share. */
export interface Program {
  path: string;
  flags: string[];
}

function inspect<T>(key: string) {
  return workspace.getConfiguration().inspect<T>(key);
}

function ofUser(key: string): unknown {
  return inspect(key)?.globalValue;
}

/** Settings are typed by hand, so a list may be anything. */
function listOf<T>(value: T[] | undefined): T[] {
  return Array.isArray(value) ? value.filter(Boolean) : [];
}

export function program(context: ExtensionContext): Program {
  const path = ofUser("plimsoll.path");
  const catalog = ofUser("plimsoll.catalog");
  const limits = Object.entries(inspect<object>("plimsoll.limits")?.globalValue ?? {});
  return {
    path:
      typeof path === "string" && path
        ? resolve(homedir(), path.replace(/^~[/\\]/, ""))
        : context.asAbsolutePath(`dist/plimsoll${process.platform === "win32" ? ".exe" : ""}`),
    flags: [
      ...limits.map(([flag, value]) => `--${flag}=${String(value)}`),
      ...(typeof catalog === "string" && catalog ? [`--catalog=${catalog}`] : []),
      ...(ofUser("plimsoll.offline") === true ? ["--offline"] : []),
    ],
  };
}

/** The settings of `workspace/didChangeConfiguration`. */
export function serverSettings() {
  const all = workspace.getConfiguration();
  const schemas = inspect<SchemaSetting[]>("json.schemas");
  const download = "json.schemaDownload.enable";
  return {
    json: {
      schemas: [...listOf(schemas?.globalValue), ...ofWorkspaceFile(schemas?.workspaceValue)],
      schemaDownload: {
        // A workspace may turn downloads off, but not back on.
        enable: ofUser(download) !== false && all.get(download) !== false,
        trustedDomains: ofUser("json.schemaDownload.trustedDomains"),
      },
      validate: all.get("json.validate"),
      format: { enable: all.get("json.format.enable") },
      keepLines: { enable: all.get("json.format.keepLines") },
      resultLimit: ofUser("json.maxItemsComputed"),
    },
    yaml: {
      ...all.get<object>("yaml"),
      // These name what to download. The server reads each folder's `yaml.schemas` itself, as untrusted.
      schemas: ofUser("yaml.schemas"),
      schemaStore: storeSettings("yaml.schemaStore"),
      kubernetesCRDStore: storeSettings("yaml.kubernetesCRDStore"),
    },
    http: { proxy: ofUser("http.proxy"), proxyStrictSSL: ofUser("http.proxyStrictSSL") },
    plimsoll: { format: all.get("plimsoll.format"), trustedHosts: ofUser("plimsoll.trustedHosts") },
  };
}

/** A workspace may turn a store of schemas off, but not back on, and may not move it. */
function storeSettings(name: string) {
  const enable = `${name}.enable`;
  return {
    enable: ofUser(enable) !== false && workspace.getConfiguration().get(enable) !== false,
    url: ofUser(`${name}.url`),
  };
}

/** The server reads each folder's `.vscode/settings.json`, but cannot find a `.code-workspace` file. */
function ofWorkspaceFile(entries: SchemaSetting[] | undefined): SchemaSetting[] {
  const file = workspace.workspaceFile;
  if (!file) return [];
  const absolute = (url: string | undefined) =>
    typeof url === "string" && !isAbsolute(url) && !URL.canParse(url)
      ? Uri.joinPath(file, "..", url).toString()
      : url;
  return listOf(entries).map((entry) => ({ ...entry, url: absolute(entry.url), trusted: false }));
}
