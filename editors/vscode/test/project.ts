// The files that the browser tests and the screenshot open.

const ORDER = {
  type: "object",
  required: ["id", "status"],
  additionalProperties: false,
  properties: {
    id: { type: "integer", description: "The order's number." },
    customer: { type: "string", description: "Who placed the order." },
    crates: { type: "integer", minimum: 1, description: "How many crates to load." },
    status: { enum: ["packed", "shipped", "delivered"], description: "Where the order is now." },
  },
};

/** A schema whose only rule gives `message`, to show which route a schema took. */
export function refusing(message: string) {
  return { properties: { mark: { type: "null", errorMessage: message } } };
}

export const USER_SCHEMAS = [{ fileMatch: ["orders*.json*"], url: "./order.schema.json" }];

export const PROJECT = {
  ".vscode/settings.json": {
    "json.schemas": [{ fileMatch: ["by-folder.json"], schema: refusing("Said the folder.") }],
    "yaml.schemas": { "./mark.schema.json": "by-folder.yaml" },
    "plimsoll.path": "/bin/false",
    "plimsoll.limits": { "max-document-bytes": 1 },
  },
  "mark.schema.json": refusing("Said the YAML schema."),
  "by-folder.yaml": "mark:   1\n",
  "order.schema.json": ORDER,
  "broken.json": '{ "crates": [1 2] }\n',
  "broken.jsonl": '{"id": 1}\n{"id" 2}\n',
  "by-extension.json": { mark: 1 },
  "by-folder.json": { mark: 1 },
  "by-workspace.json": { mark: 1 },
  "compact.json": '{"a":[1,2]}',
  "harvest.page.gwdk":
    'package orchard\n\npage harvest\nroute "/harvest"\nguard public\n\nview {\n<img src="/pear.png" />\n}\n',
  "orders.json": { id: "7", status: "packed" },
  "orders-new.json": "{  }\n",
};
