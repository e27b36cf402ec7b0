// The packaged extension in VS Code. The steps share one window, as one user's first day would.

import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, it } from "node:test";

import { createVSIX } from "@vscode/vsce";

import { CodeServer } from "./code-server.ts";
import { PROJECT, refusing, USER_SCHEMAS } from "./project.ts";
import { eventually, Workbench } from "./workbench.ts";

const server = new CodeServer();
const at = (name: string) => join(server.folder, name);

/** Another extension, which contributes a schema and nothing else. */
async function packageNeighbour(): Promise<string> {
  const jsonValidation = [{ fileMatch: "by-extension.json", url: "./mark.json" }];
  server.write({
    "../neighbour/mark.json": refusing("Said the extension."),
    "../neighbour/package.json": {
      ...{ name: "neighbour", publisher: "test", version: "1.0.0", engines: { vscode: "*" } },
      files: ["mark.json"],
      contributes: { jsonValidation },
    },
  });
  const packagePath = at("../neighbour.vsix");
  const allowed = { dependencies: false, allowMissingRepository: true, skipLicense: true };
  await createVSIX({ cwd: at("../neighbour"), packagePath, ...allowed });
  return packagePath;
}

server.write(PROJECT);
server.configure({ "json.schemas": USER_SCHEMAS });
const code = await Workbench.launch(await server.start([await packageNeighbour()]));

after(async () => {
  await code.close();
  await server.stop();
});

function step(name: string, body: () => Promise<unknown>): void {
  it(name, async () => {
    try {
      await body();
    } catch (error) {
      await code.keepScreenshot(name.replace(/\W+/g, "-"));
      throw error;
    }
  });
}

/** Waits until the Problems panel holds exactly these. */
function expectProblems(...patterns: RegExp[]): Promise<void> {
  return eventually(async () => {
    const rows = await code.problems();
    assert.equal(rows.length, patterns.length, rows.join("\n"));
    patterns.forEach((pattern, index) => {
      assert.match(rows[index] ?? "", pattern);
    });
  });
}

const FAULTY_ORDER = '{"customer":"🍐","status":"packed","id":"7"}\n';
const ORDER = `${JSON.stringify({ id: 1, status: "packed", customer: "x".repeat(1024) })}\n`;

/** A little over this many MiB of JSON Lines, of which only the first is faulty. */
function orders(mebibytes: number): string {
  return FAULTY_ORDER + ORDER.repeat(mebibytes * 1024);
}

async function formatAndSave(name: string, expected: string): Promise<void> {
  await code.run("Format Document");
  await code.save();
  assert.equal(readFileSync(at(name), "utf8"), expected);
}

describe("beside the built-in extension", () => {
  step("serves JSON Lines, whatever program and limits the folder asks for", async () => {
    await code.load(server.folder, at("broken.jsonl"));
    await code.see(".squiggly-error");
    await code.status("No schema · 19 B of 512 MiB");
    await code.run("View: Toggle Problems");
    await expectProblems(/plimsoll.*Ln 2/);
  });

  step("offers the hand-over", async () => {
    const offer = await code.notification("It can serve JSON too");
    await offer.getByRole("button", { name: "Show Me How" }).click();
    await code.see(".extension-list-item", "JSON Language Features");
    await code.run("Notifications: Clear All Notifications");
    await code.run("View: Show Explorer");
  });

  step("copies a path in JSON, and reports nothing twice", async () => {
    await code.open("broken.json");
    await code.goTo(1, 14);
    await code.run("plimsoll: Copy the Path at the Cursor");
    await eventually(async () => {
      assert.match(await code.clipboard(), /crates.0/);
    });
    await expectProblems(/json514/);
  });

  step("serves YAML, with the folder's yaml.schemas", async () => {
    await code.open("by-folder.yaml");
    await expectProblems(/Said the YAML schema/);
    await formatAndSave("by-folder.yaml", "mark: 1\n");
  });

  step("serves .gwdk", async () => {
    await code.open("harvest.page.gwdk");
    await expectProblems(/missing_img_alt/);
    const formatted = PROJECT["harvest.page.gwdk"].replace("<img", "  <img");
    await formatAndSave("harvest.page.gwdk", formatted);
  });

  step("toggles a .gwdk comment only where the language has comments", async () => {
    const before = readFileSync(at("harvest.page.gwdk"), "utf8");
    for (const line of [8, 5]) {
      await code.goTo(line, 3);
      await code.run("Toggle Line Comment");
    }
    // Brackets close themselves both in markup and outside it.
    await code.goTo(2, 1);
    await code.page.keyboard.type("(");
    await code.goTo(8, 7);
    await code.page.keyboard.type(" alt={");
    await code.save();
    const expected = before
      .replace("\n\n", "\n()\n")
      .replace("guard", "// guard")
      .replace("<img", "<img alt={}");
    assert.equal(readFileSync(at("harvest.page.gwdk"), "utf8"), expected);
  });
});

describe("in place of the built-in extension", () => {
  step("takes JSON over", async () => {
    await code.disableBuiltin();
    await code.open("broken.json");
    await code.status("No schema");
    await code.see(".squiggly-error");
    await expectProblems(/plimsoll514/);
  });

  step("formats", async () => {
    await code.open("compact.json");
    await formatAndSave("compact.json", '{\n    "a": [\n        1,\n        2\n    ]\n}');
  });

  step("checks, describes and completes from the user's schema", async () => {
    await code.open("orders.json");
    await code.status("order.schema.json");
    await expectProblems(/integer.*Ln 2/);
    await code.goTo(3, 5);
    await code.hover("Where the order is now.");
    await code.open("orders-new.json");
    await code.goTo(1, 3);
    await code.suggest("customer");
  });

  step("uses the schemas of the folder and of other extensions", async () => {
    await code.open("by-folder.json");
    await expectProblems(/Said the folder/);
    await code.open("by-extension.json");
    await expectProblems(/Said the extension/);
  });

  step("completes VS Code's own settings", async () => {
    await code.openSettings();
    await code.status("settings/user");
    await code.goTo(2, 9);
    await code.suggest(/chat\.(?!disableAIFeatures)/);
  });

  step("completes the keys of its limits", async () => {
    server.configure({ "plimsoll.limits": {} });
    await code.openSettings();
    const lines = readFileSync(server.userSettings, "utf8").split("\n");
    await code.goTo(lines.indexOf('  "plimsoll.limits": {}') + 1, 23);
    await code.suggest("max-diagnostics");
    await code.page.keyboard.press("Escape");
  });

  step("says when a file is over budget", async () => {
    server.configure({ "plimsoll.limits": { "max-document-bytes": 16 } });
    await code.reloadSettings();
    await code.open("broken.json");
    await code.status("Not analysed");
    await expectProblems();
    const message = await code.notification(/broken\.json is 20 bytes.* not analysed/);
    await message.getByRole("button", { name: "Open the Limits" }).click();
    await code.see(".settings-editor", "Limits by the name of their flag");
  });

  step("names the limit that the user set, and the setting", async () => {
    const limits = { "max-document-bytes": "1MiB", "max-document-depth": 3 };
    server.configure({ "plimsoll.limits": limits, "json.schemas": USER_SCHEMAS });
    server.write({ "deep.json": "[[[[[1]]]]]", "orders-many.jsonl": orders(11) });
    await code.reloadSettings();
    await code.open("deep.json");
    await expectProblems(/set "max-document-depth" in the plimsoll\.limits setting/);
    await code.run("Notifications: Clear All Notifications");
    await code.open("orders-many.jsonl");
    await code.notification(
      /is 11[.\d]* MiB, over the 1 MiB limit for one document.* set "max-document-bytes" in the plimsoll\.limits/,
    );
    await code.run("Notifications: Clear All Notifications");
    await code.run("plimsoll: Copy the Path at the Cursor");
    await code.notification("orders-many.jsonl is over a limit, so the path cannot be found.");
    await code.run("Notifications: Clear All Notifications");
  });

  step("shows a finding from disk only until live analysis returns", async () => {
    await code.run("plimsoll: Check the Current File from Disk");
    await expectProblems(/integer.*plimsoll check/);
    server.configure({ "json.schemas": USER_SCHEMAS });
    await code.reloadSettings({ keepOthers: true });
    await (await code.see(".tab", "orders-many.jsonl")).click();
    await code.status("order.schema.json");
    await expectProblems(/integer.*plimsoll(?! check)/);
  });

  step("explains a misspelt limit, and recovers when it is put right", async () => {
    server.configure({ "plimsoll.limits": { "max-docment-bytes": 16 } });
    await code.reloadSettings();
    await code.notification(/could not start.*max-docment-bytes/);
    await code.run("Notifications: Clear All Notifications");
    server.configure({ "json.schemas": USER_SCHEMAS });
    await code.reloadSettings();
    await code.open("broken.json");
    await expectProblems(/plimsoll514/);
  });

  step("clears the cache, and restarts", async () => {
    await code.run("plimsoll: Clear the Schema Cache");
    await code.notification("The schema cache is empty.");
    await code.run("plimsoll: Restart the Server");
    await code.open("orders.json");
    await expectProblems(/integer/);
  });

  step("checks a file over 50 MiB from disk", async () => {
    server.write({ "orders-all.jsonl": orders(51) });
    await code.open("orders-all.jsonl");
    await (await code.status("Not analysed · check from disk")).click();
    await code.status("Checked from disk");
    await expectProblems(new RegExp(`integer.*Ln 1, Col ${FAULTY_ORDER.indexOf('"7"') + 1}\\]`));
    await code.see(".squiggly-warning");
    await code.run("plimsoll: Copy the Path at the Cursor");
    await code.notification("VS Code keeps files over 50 MiB from extensions");
    await code.run("Notifications: Clear All Notifications");
  });

  step("keeps those findings through an edit, and renews them on saving", async () => {
    await code.goTo(1, 1);
    await code.page.keyboard.type(" ");
    await code.status("save to check again");
    await expectProblems(/integer/);
    await code.save();
    await expectProblems(new RegExp(`integer.*Ln 1, Col ${FAULTY_ORDER.indexOf('"7"') + 2}\\]`));
    await code.status(/Checked from disk\s*$/);
  });

  step("drops them when another program changes the file", async () => {
    appendFileSync(at("orders-all.jsonl"), ORDER);
    await code.status("Not analysed");
    await expectProblems();
  });
});

describe("in a workspace file", () => {
  step("runs the user's program, and tells it nothing that the workspace may not set", async () => {
    const [program, heard] = [at("../recorder"), at("../heard")];
    const plimsoll = join(import.meta.dirname, "../dist/plimsoll");
    const script = `[ "$1" = --stdio ] || exit 0\ntee "${heard}" | "${plimsoll}" "$@"`;
    writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const schemas = [{ fileMatch: ["by-workspace.json"], url: "./mark.json" }];
    server.write({
      "../data/Machine/settings.json": { "plimsoll.path": "~/recorder" },
      "../mark.json": refusing("Said the workspace."),
      "../all.code-workspace": {
        folders: [{ path: server.folder }],
        settings: {
          "json.schemas": schemas,
          "json.schemaDownload.enable": true,
          "json.schemaDownload.trustedDomains": { "https://stranger.invalid/": true },
          "plimsoll.trustedHosts": ["stranger.invalid"],
        },
      },
    });
    await code.load(at("../all.code-workspace"), at("by-workspace.json"));
    await code.status("mark.json");
    await code.run("View: Toggle Problems");
    await expectProblems(/Said the workspace/);

    const messages = readFileSync(heard, "utf8");
    assert.match(messages, /mark\.json","trusted":false/);
    assert.match(messages, /"result":\[\{"schemas"/, "the server asked for the settings");
    assert.match(messages, /"schemaDownload":\{"enable":false/);
    assert.doesNotMatch(messages, /stranger\.invalid/);
  });
});
