// The limits as a VS Code user meets them: as keys of a setting, and never as flags.

import assert from "node:assert/strict";
import { it } from "node:test";

import { programLimits, readManifest } from "../limits.ts";
import { withSettingRemedy } from "../src/remedy.ts";

it("lists the program's limits in the manifest", () => {
  const expected = programLimits();
  assert("max-document-bytes" in expected);
  assert.deepEqual(readManifest().limits.properties, expected, "Run `npm run limits`.");
});

const REMEDIES = {
  "To raise the limit, start plimsoll with --max-edits. Reopen the file.":
    'To raise the limit, set "max-edits" in the plimsoll.limits setting. Reopen the file.',
  "To raise the limit, use --max-a and --max-b.":
    'To raise the limit, set "max-a" and "max-b" in the plimsoll.limits setting.',
  "Close some, or start plimsoll with --schema-timeout.":
    'Close some, or set "schema-timeout" in the plimsoll.limits setting.',
  "See --max-a, --max-b and --max-c.":
    'See "max-a", "max-b" and "max-c" in the plimsoll.limits setting.',
  'Expected a number, not "use --max-depth."': 'Expected a number, not "use --max-depth."',
};

for (const [said, shown] of Object.entries(REMEDIES)) {
  it(`shows ${JSON.stringify(said)} with the right remedy`, () => {
    assert.equal(withSettingRemedy(said), shown);
  });
}
