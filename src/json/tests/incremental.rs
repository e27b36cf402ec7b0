use super::*;
use crate::text::{ChangeSet, Splice};

pub fn answers(json: &Json, doc: &Document, offset: usize) -> String {
    let cx = Context::default();
    let answers = (
        diagnostics(json, doc),
        list(50, |cx, out| json.symbols(doc, cx, out)),
        list(50, |cx, out| json.folds(doc, cx, out)),
        json.hover(doc, offset, &cx),
        json.selections(doc, &[offset], &cx),
    );
    format!("{answers:#?}")
}

const TYPED: [&str; 18] = [
    "",
    "",
    "\"",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "1",
    "k",
    "\n",
    " ",
    "/*",
    "*/",
    "//",
    "\\",
    "\"k1\":0,",
];

#[test]
fn after_any_edits_the_answers_equal_those_of_a_fresh_parse() {
    let rounds = std::env::var("PLIMSOLL_TEST_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let name = if seed % 4 == 0 { "a.jsonl" } else { "a.jsonc" };
        let spaces: &[&str] = if seed % 2 == 0 { &["", " "] } else { &["", "\n  ", "/**/"] };
        let mut text = String::from(if name == "a.jsonl" { "" } else { "{" });
        while text.len() < 6000 {
            text += &if name == "a.jsonl" {
                String::new()
            } else {
                format!("\"k{}\":", rng.usize(..200))
            };
            random_value(&mut rng, 2, spaces, &mut text);
            text += if name == "a.jsonl" { "\n" } else { "," };
        }
        text += if name == "a.jsonl" { "" } else { "}" };
        let json = Json::with_block_bytes(rng.usize(1..300));
        let mut versions = vec![document(name, &text)];
        for _ in 0..20 {
            let doc = versions[versions.len() - 1].clone();
            let (mut text, mut changes) = (doc.text.clone(), ChangeSet::default());
            for _ in 0..[1, 1, 1, 3, 50][rng.usize(..5)] {
                let start = text.floor(rng.usize(..=text.len()));
                let end = text.floor(start + [0, 0, 1, 2, 200][rng.usize(..5)]);
                let typed = TYPED[rng.usize(..TYPED.len())];
                text.replace(start..end, &typed.into());
                changes.push(Splice { start, removed: end - start, inserted: typed.len() });
            }
            versions.push(doc.edited(text, &changes));
            // Workers may reach an older version after a newer one.
            let doc = &versions[versions.len() - rng.usize(1..=2)];
            let offset = doc.text.floor(rng.usize(..=doc.text.len()));
            let fresh = document(name, &doc.text.to_string());
            let (got, expected) =
                (answers(&json, doc, offset), answers(&Json::default(), &fresh, offset));
            let difference = got.lines().zip(expected.lines()).position(|(a, b)| a != b);
            let around =
                |text: &str| text.lines().skip(difference.unwrap_or(0)).take(8).collect::<String>();
            assert!(got == expected, "seed {seed}:\n{}\n{}", around(&got), around(&expected));
        }
    }
}
