// Running one of the program's commands to its end.

import { execFile } from "node:child_process";
import { homedir } from "node:os";

import type { Program } from "./settings.ts";

export interface Outcome {
  code: number;
  stdout: string;
  stderr: string;
}

/** Far more than a report of the default number of diagnostics takes. */
const MAX_OUTPUT_BYTES = 64 * 2 ** 20;

const START_TIMEOUT_MS = 60_000;

/** Rejects only if the program gave no exit code: it is missing, was killed, or said too much. */
export function run(
  path: string,
  args: string[],
  { input, ...options }: { cwd: string; input?: string; signal: AbortSignal },
): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      path,
      args,
      { ...options, maxBuffer: MAX_OUTPUT_BYTES },
      (error, stdout, stderr) => {
        const code = error ? error.code : 0;
        if (typeof code === "number") resolve({ code, stdout, stderr });
        else reject(new Error(error?.message));
      },
    );
    // A program that exits without reading says why on stderr.
    child.stdin?.on("error", () => undefined).end(input);
  });
}

/** Why the program will not start with these flags, if it will not. */
export function objection({ path, flags }: Program): Promise<string | undefined> {
  const options = { cwd: homedir(), signal: AbortSignal.timeout(START_TIMEOUT_MS) };
  return run(path, [...flags, "--version"], options).then(
    ({ code, stderr }) => (code === 0 ? undefined : stderr.split("Usage:")[0]),
    () => `${path} could not be run.`,
  );
}
