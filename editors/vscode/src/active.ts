// The file that the user is looking at. Past 50 MiB, VS Code shows extensions only its tab.

import { TabInputText, type Uri, window, workspace } from "vscode";

const SYNC_LIMIT = 50 * 2 ** 20;

const OUR_NAMES = /\.(json[cl]?|ndjson|jsonlines|ldjson|geojson|jsonld|har|ya?ml|gwdk)$/i;

export function activeUri(): Uri | undefined {
  const input = window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof TabInputText ? input.uri : window.activeTextEditor?.document.uri;
}

export function documentAt(uri: Uri) {
  return workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

/** Whether this is a file of ours whose text VS Code keeps from extensions. */
export async function isWithheld(uri: Uri): Promise<boolean> {
  if (documentAt(uri) || !OUR_NAMES.test(uri.path)) return false;
  return workspace.fs.stat(uri).then(
    ({ size }) => size > SYNC_LIMIT,
    () => false,
  );
}
