// The .gwdk grammar, run by VS Code's own tokenizer with its Go, JavaScript and CSS grammars.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";

import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

import { installed } from "./code-server.ts";

const builtin = (path: string) => installed(`share/code-server/lib/vscode/extensions/${path}`);

const GRAMMARS: Record<string, string> = {
  "source.gwdk": join(import.meta.dirname, "../gwdk/gwdk.tmLanguage.json"),
  "source.go": builtin("go/syntaxes/go.tmLanguage.json"),
  "source.js": builtin("javascript/syntaxes/JavaScript.tmLanguage.json"),
  "source.css": builtin("css/syntaxes/css.tmLanguage.json"),
};

await oniguruma.loadWASM(
  readFileSync(new URL(import.meta.resolve("vscode-oniguruma/release/onig.wasm"))),
);
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: (scope) => {
    const path = GRAMMARS[scope];
    return Promise.resolve(
      path ? textmate.parseRawGrammar(readFileSync(path, "utf8"), path) : null,
    );
  },
}).loadGrammar("source.gwdk");

/** The innermost scope at the `‸` in `text`. */
function scopeAtMark(text: string): string | undefined {
  let state = textmate.INITIAL;
  for (const line of text.split("\n")) {
    assert(grammar);
    const { tokens, ruleStack } = grammar.tokenizeLine(line.replace("‸", ""), state);
    const mark = line.indexOf("‸");
    if (mark >= 0) return tokens.find(({ endIndex }) => endIndex > mark)?.scopes.at(-1);
    state = ruleStack;
  }
  return undefined;
}

const CASES = {
  "‸package orchard": "keyword.control.import.gwdk",
  "  ‸// a note": "comment.line.double-slash.gwdk",
  "canonical https:‸//example.com": "string.unquoted.gwdk",
  'route "/harvest/‸{year:int}"': "variable.parameter.gwdk",
  'act ‸Record POST "/record"': "entity.name.function.gwdk",
  'js ‸"./file.js"': "string.quoted.double.gwdk",
  'fragment Latest GET "/a/{id}" "#a" {\n<‸p>': "entity.name.tag.gwdk",
  "view {\n<‸ui.Crate />": "support.class.component.gwdk",
  "view {\n<a\n‸g:on:click.prevent={Go()}>": "keyword.control.directive.gwdk",
  "view {\n<p g:if={a > b && c < d} ‸hidden>": "entity.other.attribute-name.gwdk",
  'view {\n<p title="of {‸year}">': "variable.other.gwdk",
  "view {\n{‸#await fetchJSON[T](url)}": "keyword.control.gwdk",
  "view {\n‸title of the page": "meta.embedded.block.markup",
  "view {\n  ‸// shown on the page": "meta.embedded.block.markup",
  "props {\nkilos ‸int = 5": "support.type.primitive.gwdk",
  "client {\n  fn A() {\n  }\n  ‸computed B bool {": "storage.type.gwdk",
  "policy gates {\n‸deny public": "keyword.control.gwdk",
  "go server {\n  ‸func A() {": "keyword.function.go",
  "js {\n  ‸const a = 1": "storage.type.js",
  "style {\n  h1 { ‸color: olive; }": "support.type.property-name.css",
  'view {\n<p title="unclosed {\n}\n‸guard public': "keyword.other.gwdk",
  "js {\n  `unclosed\n}\n‸guard public": "keyword.other.gwdk",
};

for (const [text, scope] of Object.entries(CASES)) {
  it(`colours ${JSON.stringify(text)}`, () => {
    assert.equal(scopeAtMark(text), scope);
  });
}
