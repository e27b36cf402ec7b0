// The schemas that VS Code and its extensions supply: which files they are for, and their text.

import { Disposable, extensions, RelativePattern, Uri, workspace } from "vscode";

/** An entry of `json/schemaAssociations`. */
export interface Association {
  fileMatch: string[];
  uri: string;
}

interface Manifest {
  contributes?: { jsonValidation?: unknown };
}

/** The server reads these itself, under its own rules of trust. */
export const SERVER_SCHEMES = ["file", "http", "https"];

const WORKBENCH_LIST = Uri.parse("vscode://schemas-associations/schemas-associations.json");

const FOLDERS = {
  "%APP_SETTINGS_HOME%": "/User",
  "%MACHINE_SETTINGS_HOME%": "/Machine",
  "%APP_WORKSPACES_HOME%": "/Workspaces",
};

/** Disabling the built-in extension takes this association with it. */
const SCHEMA_FILES = {
  fileMatch: ["*.schema.json"],
  uri: "http://json-schema.org/draft-07/schema#",
};

function patterns(fileMatch: unknown): string[] {
  return [fileMatch]
    .flat()
    .filter((pattern) => typeof pattern === "string")
    .map((pattern) =>
      Object.entries(FOLDERS).reduce((text, [name, path]) => text.replace(name, path), pattern),
    );
}

function ofExtensions(): Association[] {
  return extensions.all.flatMap(({ packageJSON, extensionUri }) => {
    const entries = (packageJSON as Manifest).contributes?.jsonValidation;
    if (!Array.isArray(entries)) return [];
    return (entries as ({ fileMatch?: unknown; url?: unknown } | null)[]).flatMap((entry) => {
      if (typeof entry?.url !== "string") return [];
      const { url, fileMatch } = entry;
      const uri = URL.canParse(url) ? url : Uri.joinPath(extensionUri, url).toString();
      return { fileMatch: patterns(fileMatch), uri };
    });
  });
}

async function ofWorkbench(): Promise<Association[]> {
  // Older versions of VS Code have no such list.
  const text = await read(WORKBENCH_LIST).catch(() => "{}");
  const list = Object.entries(JSON.parse(text) as Record<string, unknown>);
  return list.map(([uri, fileMatch]) => ({ fileMatch: patterns(fileMatch), uri }));
}

export async function associations(): Promise<Association[]> {
  const all = [...ofExtensions(), ...(await ofWorkbench())];
  return all.some(({ uri }) => uri === SCHEMA_FILES.uri) ? all : [...all, SCHEMA_FILES];
}

async function read(uri: Uri): Promise<string> {
  return new TextDecoder().decode(await workspace.fs.readFile(uri));
}

/**
 * Answers `vscode/content`. Any document can name any URI, and reading one may start a download, so
 * only schemes in which VS Code or an installed extension publishes schemas are read.
 */
export async function content(address: string): Promise<string> {
  const uri = Uri.parse(address, true);
  if (uri.scheme === "vscode") return read(uri);
  const scheme = uri.scheme.toLowerCase();
  const isPublished = ofExtensions().some((entry) => entry.uri.startsWith(`${scheme}:`));
  if (!isPublished || SERVER_SCHEMES.includes(scheme)) {
    throw new Error(`No installed extension supplies schemas with the scheme ${scheme}.`);
  }
  return (await workspace.openTextDocument(uri)).getText();
}

/** VS Code's schemas change as it runs: a new extension adds its settings to one, for instance. */
export function watchSchemas(
  onContent: (uri: Uri) => void,
  onAssociations: () => void,
): Disposable {
  const watch = (root: Uri) => workspace.createFileSystemWatcher(new RelativePattern(root, "**"));
  const schemas = watch(Uri.parse("vscode://schemas/"));
  const list = watch(Uri.joinPath(WORKBENCH_LIST, ".."));
  return Disposable.from(
    schemas,
    list,
    schemas.onDidChange(onContent),
    list.onDidChange(onAssociations),
    extensions.onDidChange(onAssociations),
  );
}
