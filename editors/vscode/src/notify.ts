// Notifications that quote file names or the program's words.

import { commands, window } from "vscode";

import { withSettingRemedy } from "./remedy.ts";

export interface Remedy {
  title: string;
  command: string;
  arguments: string[];
}

export const OPEN_LIMITS: Remedy = {
  title: "Open the Limits",
  command: "workbench.action.openSettings",
  arguments: ["plimsoll.limits"],
};

export const OPEN_SETTINGS: Remedy = {
  ...OPEN_LIMITS,
  title: "Open the Settings",
  arguments: ["plimsoll"],
};

/** VS Code draws `[text](target)` as a link, which can run a command. */
function inert(text: string): string {
  return text.trim().slice(0, 1000).replaceAll("](", "] (");
}

export function inform(text: string): void {
  void window.showInformationMessage(inert(text));
}

/** A warning that names the limits' setting gets a button to it. */
export function warn(message: string, given?: Remedy): void {
  const text = withSettingRemedy(message);
  const remedy = given ?? (text.includes("plimsoll.limits") ? OPEN_LIMITS : undefined);
  void window
    .showWarningMessage(inert(text), ...(remedy ? [remedy] : []))
    .then((choice) => choice && commands.executeCommand(choice.command, ...choice.arguments));
}
