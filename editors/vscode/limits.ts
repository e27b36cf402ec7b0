// The keys of `plimsoll.limits`, which VS Code completes from package.json. After a limit is added or
// changed, package the extension and run `npm run limits` to bring them up to date.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MANIFEST = join(import.meta.dirname, "package.json");

/** A flag in the program's help: its name, its kind of value, its description and its default. */
const FLAG = /^ +--([a-z-]+) <([A-Z]+)>\s+(.+) \[default: (.+)\]$/gm;

interface Manifest {
  contributes: { configuration: { properties: { "plimsoll.limits": { properties: object } } } };
}

export function readManifest() {
  const manifest = JSON.parse(readFileSync(MANIFEST, "utf8")) as Manifest;
  return { manifest, limits: manifest.contributes.configuration.properties["plimsoll.limits"] };
}

/** A schema for each limit of the packed program that matters to an editor. */
export function programLimits(): Record<string, object> {
  const program = join(import.meta.dirname, "dist/plimsoll");
  const help = execFileSync(program, ["--help"], { encoding: "utf8" });
  const section = help.split(/^(?=\S)/m).find((part) => part.startsWith("Limits:")) ?? "";
  const limits: Record<string, object> = {};
  for (const [, flag = "", unit, about = "", usual = ""] of section.matchAll(FLAG)) {
    if (about.includes("MCP")) continue;
    limits[flag] = {
      type: ["string", "number"],
      default: unit === "SIZE" ? usual.replace(" ", "") : Number(usual),
      description: unit === "SECONDS" ? `${about}, in seconds.` : `${about}.`,
    };
  }
  return limits;
}

if (process.argv[1] === import.meta.filename) {
  const { manifest, limits } = readManifest();
  limits.properties = programLimits();
  writeFileSync(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`);
}
