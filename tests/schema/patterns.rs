//! Patterns mean what they do in JavaScript: with the `u` flag, or without it if they are invalid with it.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use serde_json::{Value, json};
use support::{files_under, program, shared};

use crate::checker::{Checker, compile, is_fault};
use crate::generate::{pick, seeds};

/// Whether each text matches, unless the pattern is refused.
fn verdicts(pattern: &str, texts: &[String]) -> Option<Vec<bool>> {
    let schemas = compile(&json!({"pattern": pattern}).to_string());
    let checker = Checker::new(&schemas, usize::MAX);
    let matches = |text: &String| {
        let found = checker.check(&json!(text).to_string());
        assert!(found.iter().all(is_fault), "{pattern} on {text:.200}: {found:?}");
        found.is_empty()
    };
    schemas.failures().is_empty().then(|| texts.iter().map(matches).collect())
}

#[test]
fn examples() {
    let long = "words ".repeat(20_000);
    let cases = [
        (r"^\<a\>$", "<a>", "a"),
        (r"^[\w-\.]+$", "a-b.c", "a b"),
        (r"^\p{L}\u{1F600}$", "é😀", "p{L}"),
        (r"^\p{L}\_$", "p{L}_", "é_"),
        (r"^\_..$", "_😀", "_😀😀"),
        (r"^.$", "😀", "\u{2028}"),
        (r"^\d\w\s$", "1a\u{FEFF}", "١é "),
        (r"(?<=\$\d+)\.(\d)\1\b", "$12.55", "12.55"),
        (r"^(?:(a)|b)*\1$", "ab", "aba"),
        (r"^(?i)abc$", "AbC", "abd"),
        (r"^(a|aa)+$", &"a".repeat(99), &("a".repeat(99) + "b")),
        (r"^((?!TODO).)*$", &long, &(long.clone() + "TODO")),
    ];
    for (pattern, matching, other) in cases {
        let texts = [matching.into(), other.into()];
        assert_eq!(verdicts(pattern, &texts), Some(vec![true, false]), "{pattern}");
    }
    for invalid in ["(", "a**", "[b-a]", "a{2,1}", r"(?<a>.)\k<b>", &".".repeat(100_001)] {
        assert_eq!(verdicts(invalid, &[]), None, "{invalid:.20}");
    }
}

/// Checks patterns, each with some texts, against Node.js.
fn compare_with_node(cases: &[(String, Vec<String>)]) {
    const SCRIPT: &str = "
        const compile = (source, flags) => { try { return new RegExp(source, flags) } catch {} };
        const cases = JSON.parse(require('fs').readFileSync(0, 'utf8'));
        console.log(JSON.stringify(cases.map(([source, texts]) => {
            const regex = compile(source, 'uy') ?? compile(source, 'y');
            // V8 also tries the middle of a surrogate pair, which the specification does not.
            const starts = text => (regex.unicode ? [...text] : text.split(''))
                .reduce((all, unit) => [...all, all.at(-1) + unit.length], [0]);
            const matches = text => starts(text).some(at => (regex.lastIndex = at, regex.test(text)));
            return regex ? texts.map(matches) : null;
        })));";
    let mut node = Command::new(program("node"));
    let mut node =
        node.args(["-e", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    node.stdin.take().unwrap().write_all(json!(cases).to_string().as_bytes()).unwrap();
    let expected: Vec<Option<Vec<bool>>> =
        serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap();
    assert!(expected.iter().flatten().flatten().filter(|&&matches| matches).count() > cases.len());
    for ((pattern, texts), expected) in cases.iter().zip(expected) {
        assert_eq!(verdicts(pattern, texts), expected, "{pattern} on {texts:?}");
    }
}

fn join(rng: &mut Rng, parts: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, parts)).collect()
}

/// A pattern that is mostly well formed.
fn pattern(rng: &mut Rng, depth: usize) -> String {
    const ATOMS: &str = r"a a a b b . \w \W \d \s \S \b \B ^ $ | | \1 \2 \k<n> \k \< \- \_ \8 \01 \141 \0 \cJ \c
        \x61 \x6 \u0061 \u{61} \ud83d \ude00 \ud83d\ude00 😀 é \p{L} \P{Ll} \p { } ] {1 - \n \a";
    let atoms: Vec<&str> = ATOMS.split_whitespace().collect();
    let quantifiers =
        ["", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,}", "{1,2}?"];
    let term = |_| {
        let atom = match rng.usize(..8) {
            0 => format!("[{}{}]", pick(rng, &["", "^"]), join(rng, &atoms, 4)),
            1..4 if depth > 0 => {
                let open = pick(rng, &["(", "(", "(?:", "(?:", "(?=", "(?!", "(?<=", "(?<!"]);
                format!("{open}{})", pattern(rng, depth - 1))
            }
            4 | 5 => pick(rng, &atoms[..7]).into(),
            _ => pick(rng, &atoms).into(),
        };
        atom + pick(rng, &quantifiers)
    };
    (0..1 + depth).map(term).collect()
}

#[test]
#[ignore = "needs Node.js"]
fn generated_patterns_agree_with_node() {
    let characters = ["a", "a", "a", "b", "b", "1", " ", "\n", "<", "-", "é", "😀", "p", "{", "k"];
    let case = |(seed, mut rng): (u64, Rng)| {
        let inner = pattern(&mut rng, seed as usize % 3);
        let whole = match seed % 5 {
            0 => format!("^(?:{inner})$"),
            1 => format!("(?<n>.){inner}"),
            // Too many alternatives for backtracking's first budget, so the automaton is used.
            2 => format!("{}{inner}", "zy|".repeat(200)),
            _ => inner,
        };
        (whole, (0..12).map(|_| join(&mut rng, &characters, 6)).collect())
    };
    compare_with_node(&Vec::from_iter(seeds(4000).map(case)));
}

/// Adds the patterns of a schema, and its short strings, to try them on.
fn gather(value: &Value, patterns: &mut BTreeSet<String>, texts: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if text.len() < 24 => _ = texts.insert(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| gather(item, patterns, texts)),
        Value::Object(members) => {
            patterns.extend(value["pattern"].as_str().map(String::from));
            patterns.extend(
                value["patternProperties"]
                    .as_object()
                    .into_iter()
                    .flat_map(|it| it.keys().cloned()),
            );
            members.values().for_each(|member| gather(member, patterns, texts));
        }
        _ => {}
    }
}

#[test]
#[ignore = "needs Node.js and ../shared"]
fn schemastores_patterns_agree_with_node() {
    let (mut patterns, mut texts) = Default::default();
    for suite in ["suites/schemastore", "suites/schemastore-yaml"] {
        for path in files_under(&shared(suite), "json") {
            let value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap_or_default();
            gather(&value, &mut patterns, &mut texts);
        }
    }
    let (texts, mut rng) = (Vec::from_iter(texts), Rng::with_seed(1));
    let case = |pattern| (pattern, (0..60).map(|_| pick(&mut rng, &texts)).collect());
    compare_with_node(&Vec::from_iter(patterns.into_iter().map(case)));
}
