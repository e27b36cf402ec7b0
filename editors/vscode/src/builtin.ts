// Sharing JSON with VS Code's built-in extension. No setting silences its completion, hover or outline,
// and only the user can disable it, so plimsoll keeps out of its languages until they do.

import { commands, type ExtensionContext, extensions, window } from "vscode";

export const BUILTIN_LANGUAGES = ["json", "jsonc", "snippets"];

export const YAML_LANGUAGES = ["yaml", "dockercompose", "github-actions-workflow"];

const OFFERED = "handOverOffered";

export function isBuiltinEnabled(): boolean {
  return extensions.getExtension("vscode.json-language-features") !== undefined;
}

export function servedLanguages(): string[] {
  // Red Hat's extension would report every error in YAML a second time.
  const hasOtherYaml = extensions.getExtension("redhat.vscode-yaml") !== undefined;
  return [
    "jsonl",
    "gwdk",
    ...(isBuiltinEnabled() ? [] : BUILTIN_LANGUAGES),
    ...(hasOtherYaml ? [] : YAML_LANGUAGES),
  ];
}

export async function showHandOver(): Promise<void> {
  if (!isBuiltinEnabled()) {
    void window.showInformationMessage("plimsoll already serves JSON.");
    return;
  }
  await commands.executeCommand("workbench.extensions.search", "@builtin json-language-features");
  void window.showInformationMessage(
    "Right-click JSON Language Features, choose Disable, and reload when VS Code asks. " +
      "Your json.* settings stay in force.",
  );
}

export async function offerHandOverOnce({ globalState }: ExtensionContext): Promise<void> {
  if (!isBuiltinEnabled() || globalState.get(OFFERED)) return;
  await globalState.update(OFFERED, true);
  const choice = await window.showInformationMessage(
    "plimsoll serves JSON Lines and .gwdk. It can serve JSON too, in place of VS Code's built-in extension.",
    "Show Me How",
  );
  if (choice) await showHandOver();
}
