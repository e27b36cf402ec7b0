// Makes plimsoll.vsix for this platform: `npm run package`, or `npm run package -- BINARY` to pack a
// program that is already built.

import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const program = process.platform === "win32" ? "plimsoll.exe" : "plimsoll";

function buildServer() {
  const args = ["build", "--release", "--locked", "--target-dir", "target"];
  execFileSync("cargo", args, { cwd: "../..", stdio: "inherit" });
  return join("../../target/release", program);
}

/** @param {string} folder */
function licencesIn(folder) {
  const files = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
  return files.map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
}

const given = process.argv[2];
// npm runs scripts in this folder, and keeps the caller's in INIT_CWD.
const server = given ? resolve(process.env.INIT_CWD ?? "", given) : buildServer();

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.cjs",
  bundle: true,
  minify: true,
  metafile: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
copyFileSync(server, join("dist", program));

const bundled = new Set(
  Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  ),
);
const notices = [...bundled].map((folder) => `Bundled: ${folder}\n\n${licencesIn(folder)}`);
writeFileSync("LICENSE.txt", [licencesIn("../.."), ...notices].join("\n\n"));

await createVSIX({
  packagePath: "plimsoll.vsix",
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});
