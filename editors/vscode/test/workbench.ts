// VS Code in a browser, driven with the keyboard and read from the screen as a user would.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium, type Locator, type Page } from "playwright-core";

import { program } from "./code-server.ts";

/** Only a failing test waits this long. */
const PATIENCE_MS = 120_000;

/** Repeats a check until it passes. */
export async function eventually(check: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export class Workbench {
  readonly page: Page;
  readonly #address: string;

  private constructor(page: Page, address: string) {
    this.page = page;
    this.#address = address;
  }

  static async launch(address: string, screen = { width: 1280, height: 800, scale: 1 }) {
    const browser = await chromium.launch({
      executablePath: program("chromium"),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const page = await browser.newPage({
      viewport: screen,
      deviceScaleFactor: screen.scale,
      permissions: ["clipboard-read", "clipboard-write"],
    });
    page.setDefaultTimeout(PATIENCE_MS);
    return new Workbench(page, address);
  }

  /** Loads a folder or a `.code-workspace` file, with one file open. */
  async load(root: string, file: string): Promise<void> {
    const payload = [["openFile", `vscode-remote://${this.#address}${encodeURI(file)}`]];
    const kind = root.endsWith(".code-workspace") ? "workspace" : "folder";
    const query = new URLSearchParams({ [kind]: root, payload: JSON.stringify(payload) });
    await this.page.goto(`http://${this.#address}/?${query.toString()}`);
    await this.#editorOf(file).waitFor();
  }

  /** Opens a file of the folder, as the only editor. */
  async open(name: string): Promise<void> {
    await this.run("View: Close All Editors");
    await this.page.getByRole("treeitem", { name, exact: true }).locator(".label-name").dblclick();
    await this.#editorOf(name).click({ position: { x: 400, y: 300 } });
  }

  async run(command: string): Promise<void> {
    await this.#pick(`>${command}`, command);
  }

  /** Does what the extension's hand-over message says. */
  async disableBuiltin(): Promise<void> {
    await this.run("plimsoll: Take Over from the Built-in JSON Extension");
    const row = await this.see(".extension-list-item", "JSON Language Features");
    await row.click({ button: "right" });
    await this.page.getByRole("menuitem", { name: "Disable", exact: true }).click({ delay: 200 });
    const reload = this.page.getByRole("button", { name: "Reload Window" }).first();
    await Promise.all([this.page.waitForEvent("load"), reload.click()]);
    await this.see(".editor-instance .monaco-editor");
    await this.run("View: Show Explorer");
  }

  async openSettings({ keepOthers = false } = {}): Promise<void> {
    if (!keepOthers) await this.run("View: Close All Editors");
    await this.run("Preferences: Open User Settings (JSON)");
    await this.#editorOf("settings.json").waitFor();
  }

  /** code-server reads its settings again only when they are saved in the editor. */
  async reloadSettings(options: { keepOthers?: boolean } = {}): Promise<void> {
    await this.openSettings(options);
    await this.page.keyboard.press("Control+End");
    await this.page.keyboard.type(" ");
    await this.save();
  }

  async save(): Promise<void> {
    await this.see(".tab.active.dirty");
    await this.page.keyboard.press("Control+s");
    await this.see(".tab.active:not(.dirty)");
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.#pick(`:${line}:${column}`, new RegExp(`line ${line}\\b`));
  }

  /** Waits for a visible element that holds `text`. */
  async see(selector: string, text: string | RegExp = ""): Promise<Locator> {
    const found = this.page.locator(selector).filter({ hasText: text, visible: true }).first();
    await found.waitFor();
    return found;
  }

  /** Presses `keys` until `text` shows, since a request made before a schema arrives is not repeated. */
  async ask(keys: string[], selector: string, text: string | RegExp): Promise<void> {
    const found = this.page.locator(selector).filter({ hasText: text, visible: true }).first();
    await eventually(async () => {
      for (const key of ["Escape", ...keys]) await this.page.keyboard.press(key);
      await found.waitFor({ timeout: 3000 });
    });
  }

  hover(text: string | RegExp): Promise<void> {
    return this.ask(["Control+k", "Control+i"], ".monaco-hover", text);
  }

  suggest(text: string | RegExp): Promise<void> {
    return this.ask(["Control+Space"], ".suggest-widget .monaco-list-row", text);
  }

  /** Looks in the notification centre, since toasts fade. It too closes when it loses the focus. */
  async notification(text: string | RegExp): Promise<Locator> {
    const items = this.page.locator(".notifications-center .notification-list-item");
    const found = items.filter({ hasText: text, visible: true }).first();
    await eventually(async () => {
      await this.run("Notifications: Show Notifications");
      await found.waitFor({ timeout: 5000 });
    });
    return found;
  }

  status(text: string | RegExp): Promise<Locator> {
    return this.see('[id="plimsoll.plimsoll.status"]', text);
  }

  /** The rows of the Problems panel, which must be open. */
  problems(): Promise<string[]> {
    return this.page.locator(".markers-panel .marker-message-details-container").allTextContents();
  }

  clipboard(): Promise<string> {
    return this.page.evaluate("navigator.clipboard.readText()");
  }

  async keepScreenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(import.meta.dirname, "failures", `${name}.png`) });
  }

  async close(): Promise<void> {
    await this.page.context().browser()?.close();
  }

  /** The palette closes whenever something else takes the focus, and is then opened again. */
  async #pick(query: string, label: string | RegExp): Promise<void> {
    const row = this.page
      .locator(".quick-input-list .label-name")
      .getByText(label, { exact: true });
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(query, { timeout: 5000 });
      await row.first().waitFor({ timeout: 5000 });
    });
    await row.first().click();
  }

  #editorOf(path: string): Locator {
    const name = encodeURIComponent(path.split("/").at(-1) ?? "");
    return this.page.locator(`.editor-instance .monaco-editor[data-uri$="/${name}"]`);
  }
}
