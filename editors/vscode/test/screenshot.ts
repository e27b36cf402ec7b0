// Takes docs/vscode.png: the packaged extension on a large JSON Lines file that has a schema.

import { join } from "node:path";

import { CodeServer } from "./code-server.ts";
import { PROJECT, USER_SCHEMAS } from "./project.ts";
import { Workbench } from "./workbench.ts";

const CUSTOMERS = ["Harbour Stores", "Quay Market", "North Mill", "Pier Grocers", "Old Bakery"];
const STATUSES = ["delivered", "shipped", "packed"];

const lines = Array.from({ length: 250_000 }, (_, index) => {
  const [customer, status] = [CUSTOMERS[index % 5], STATUSES[index % 3]];
  const crates = 1 + ((index * 7) % 40);
  return `{"id": ${1001 + index}, "customer": "${customer ?? ""}", "crates": ${crates}, "status": "${status ?? ""}"}`;
});
lines[7] = lines[7]?.replace("shipped", "shiped") ?? "";
lines[9] = lines[9]?.replace('"customer"', '"costumer"') ?? "";
lines[214_806] = lines[214_806]?.replace(/"crates": \d+/, '"crates": 0') ?? "";

const server = new CodeServer();
server.write({
  "order.schema.json": PROJECT["order.schema.json"],
  "orders.jsonl": lines.join("\n"),
});
server.configure({
  "breadcrumbs.enabled": false,
  "editor.minimap.enabled": false,
  "json.schemas": USER_SCHEMAS,
  "workbench.activityBar.location": "hidden",
  "workbench.colorTheme": "Dark Modern",
});
const code = await Workbench.launch(await server.start(), { width: 960, height: 560, scale: 2 });
try {
  await code.load(server.folder, join(server.folder, "orders.jsonl"));
  await code.status("order.schema.json");
  await code.run("View: Toggle Primary Side Bar Visibility");
  await code.run("View: Toggle Problems");
  await code.run("Notifications: Clear All Notifications");
  await code.see(".markers-panel", "Ln 214807");
  await code.goTo(8, 68);
  await code.hover("Where the order is now.");
  await code.page.screenshot({ path: join(import.meta.dirname, "../../../docs/vscode.png") });
} finally {
  await code.close();
  await server.stop();
}
