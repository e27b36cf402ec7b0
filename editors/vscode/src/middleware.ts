// What the extension changes in the messages between VS Code and the server.

import type { Middleware } from "vscode-languageclient/node";

import { withSettingRemedy } from "./remedy.ts";
import { serverSettings } from "./settings.ts";

export const middleware: Middleware = {
  workspace: {
    // The client's own answer would include a workspace's settings, which may be a stranger's.
    configuration: ({ items }) => {
      const sections: Record<string, unknown> = serverSettings();
      return items.map(({ section = "" }) => sections[section] ?? null);
    },
  },

  async provideDiagnostics(document, previous, token, next) {
    const report = await next(document, previous, token);
    for (const diagnostic of report && "items" in report ? report.items : []) {
      diagnostic.message = withSettingRemedy(diagnostic.message);
    }
    return report;
  },

  async sendRequest(type, params, token, next) {
    try {
      return await next(type, params, token);
    } catch (error) {
      if (error instanceof Error) error.message = withSettingRemedy(error.message);
      throw error;
    }
  },
};
