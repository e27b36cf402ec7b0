//! Generated and mutated text, compared with granit-parser and with a fresh parse.

use fastrand::Rng;
use granit_parser::{Event, Parser, ScalarStyle};

use super::{events, lower};
use crate::yaml::invariants::{check_edits, check_rewrites};
use crate::yaml::syntax::{ErrorKind, SyntaxError};

#[rustfmt::skip]
const SCALARS: &[&str] = &[
    "a", "b c", "1", "-2.5", "true", "~", "é😀", "x:y", "a#b", "http://h/p?q", "'s'", "'it''s'",
    "\"d\"", "\"a\\n\\u00e9 \\\"\"", "\"\"", "!!str 1", "!Ref x", "&p v", "&q 2", "*p", "-x",
];
#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", "  ", "\n", "\n\n", "\t", "\r\n", ":", ": ", "- ", "-", "? ", ",", "[", "]", "{", "}", "\"",
    "'", "#", " #", "&p ", "*p", "&q ", "*q", "<<: *q\n", "! ", "|\n", ">-\n", "---\n", "...\n", "\\",
    "k", "é", "kind: K\n", "apiVersion: v\n", "# $schema: s\n", "<<<<<<< a\n", "=======\n", ">>>>>>> b\n",
];

/// Set `PLIMSOLL_ROUNDS` for a longer run.
fn rounds() -> u64 {
    std::env::var("PLIMSOLL_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap())
}

fn pick(rng: &mut Rng, among: &[&'static str]) -> &'static str {
    among[rng.usize(..among.len())]
}

fn flow(rng: &mut Rng, indent: usize, depth: usize) -> String {
    if depth == 0 || rng.bool() {
        return pick(rng, SCALARS).into();
    }
    let is_mapping = rng.bool();
    let comma = if rng.u8(..3) == 0 { format!(",\n{:indent$} ", "") } else { ", ".into() };
    let item = |at| {
        let key = if is_mapping || rng.u8(..6) == 0 { format!("k{at}: ") } else { String::new() };
        key + &flow(rng, indent, depth - 1)
    };
    let items = (0..depth).map(item).collect::<Vec<_>>().join(&comma);
    if is_mapping { format!("{{{items}}}") } else { format!("[{items}]") }
}

/// What follows a key's colon or a dash, where the collection around it has this indentation.
fn value(rng: &mut Rng, indent: usize, depth: usize, is_item: bool) -> String {
    let inner = indent + rng.usize(1..4);
    let pad = " ".repeat(inner);
    match rng.u8(..if depth == 0 { 7 } else { 14 }) {
        0 => {
            format!(" {}\n{pad}one\n\n{pad} two\n{pad}three\n", pick(rng, &["|", ">", "|-", ">+"]))
        }
        1 => format!(" {0}first  \n{pad}second\n\n{pad}third{0}\n", pick(rng, &["", "'", "\""])),
        2 => pick(rng, &["\n", " # note\n", "\n# note\n\n"]).into(),
        3..7 => format!(" {}\n", flow(rng, indent, 3)),
        7 | 8 if is_item => format!(" {}", block(rng, indent + 2, depth - 1).trim_start()),
        7 => format!("\n{:indent$}-{}", "", value(rng, indent, depth - 1, true)),
        _ => {
            format!("{}\n{}", pick(rng, &["", "", " &q", " # note"]), block(rng, inner, depth - 1))
        }
    }
}

fn block(rng: &mut Rng, indent: usize, depth: usize) -> String {
    let (is_sequence, count) = (rng.u8(..3) == 0, rng.usize(1..5));
    let entry = |at| {
        let start = match rng.u8(..12) {
            _ if is_sequence => "-".into(),
            0 => format!("\"k {at}\" :"),
            1 => format!("? k{at}\n{:indent$}:", ""),
            2 => "<<:".into(),
            _ => format!("{}{at}:", rng.lowercase()),
        };
        format!("{:indent$}{start}{}", "", value(rng, indent, depth, is_sequence))
    };
    (0..count).map(entry).collect()
}

fn stream(rng: &mut Rng) -> String {
    let count = rng.usize(1..3);
    let mut document = |_| format!("p: &p {{x: 1}}\nq:{}", value(rng, 0, 3, false));
    (0..count).map(&mut document).collect::<Vec<_>>().join("---\n")
}

fn edit(rng: &mut Rng, text: &str) -> (std::ops::Range<usize>, String) {
    let start = text.floor_char_boundary(rng.usize(..=text.len()));
    let removed = [0, 0, 1, 1, rng.usize(..40)][rng.usize(..5)];
    let new = if rng.u8(..4) == 0 { "" } else { pick(rng, PIECES) };
    (start..text.floor_char_boundary(start + removed), new.into())
}

fn mutated(rng: &mut Rng) -> String {
    let mut text = stream(rng);
    for _ in 0..rng.usize(1..4) {
        let (span, new) = edit(rng, &text);
        text.replace_range(span, &new);
    }
    text
}

/// Events without the names of anchors, which granit-parser does not give.
fn our_events(text: &str) -> Vec<String> {
    let without_name = |event: String| match event.split_at_checked(4) {
        Some(("=ALI", _)) => "=ALI".into(),
        Some((kind, rest)) if rest.starts_with(" &") => {
            kind.to_owned() + rest[1..].find(' ').map_or("", |at| &rest[at + 1..])
        }
        _ => event,
    };
    events(text).into_iter().map(without_name).collect()
}

fn their_events(text: &str, is_strict: bool) -> Option<Vec<String>> {
    let mut options = granit_parser::Options::default();
    (options.strict_indentation, options.block_scalar_eof_without_line_feed) = (is_strict, true);
    let mut events = Vec::new();
    for next in Parser::new_from_str_with_options(text, options) {
        events.push(match next.ok()? {
            (Event::DocumentStart { .. }, _) => "+DOC".into(),
            (Event::MappingStart { .. }, _) => "+MAP".into(),
            (Event::SequenceStart { .. }, _) => "+SEQ".into(),
            (Event::MappingEnd { .. } | Event::SequenceEnd { .. }, _) => "-".into(),
            (Event::Alias { .. }, _) => "=ALI".into(),
            (Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }, span) => {
                format!(
                    "=VAL :{}",
                    if span.slice(text) == Some("~") || value != "~" { &value } else { "" }
                )
            }
            (Event::Scalar { value, .. }, _) => format!("=VAL \"{value}"),
            _ => continue,
        });
    }
    Some(events)
}

#[test]
fn generated_text_gives_the_oracles_events() {
    for seed in 0..rounds() {
        let text = stream(&mut Rng::with_seed(seed));
        assert!(lower(&text).1.iter().all(|error| !error.kind.is_invalid()), "{text}");
        assert_eq!(Some(our_events(&text)), their_events(&text, true), "{text}");
    }
}

/// Whether an error is of a kind that granit-parser does not look for, or is laxer about than the
/// specification: a tab, a bracket right after an anchor, and a collection on the line of an empty key.
fn is_beyond_oracle(text: &str, error: &SyntaxError) -> bool {
    let line = text[..error.span.start].rsplit('\n').next().unwrap_or_default();
    match error.kind {
        ErrorKind::TagMismatch | ErrorKind::Conflict | ErrorKind::Tab => true,
        ErrorKind::ReservedStart => text[error.span.clone()].starts_with('&'),
        ErrorKind::CollectionOnSameLine | ErrorKind::ColonInValue => {
            line.trim_start_matches([' ', '-', '?']).starts_with(':')
        }
        _ => false,
    }
}

/// Whether both parsers accept the text with the same events, or both reject it.
fn agrees_with_oracle(text: &str) -> bool {
    let text = &format!("{text}\n");
    let error = lower(text).1.into_iter().find(|error| error.kind.is_invalid());
    match (their_events(text, false), error) {
        (Some(events), None) => our_events(text) == events,
        (Some(_), Some(error)) => {
            is_beyond_oracle(text, &error) || their_events(text, true).is_none()
        }
        (None, error) => error.is_some(),
    }
}

/// Removes as much of `text` as it can while the parsers still disagree.
fn shortened(mut text: String) -> String {
    for len in [64, 16, 4, 2, 1, 1] {
        for at in (0..text.len()).rev() {
            let shorter =
                text.get(..at).zip(text.get(at + len..)).map(|(start, end)| [start, end].concat());
            text = shorter.filter(|shorter| !agrees_with_oracle(shorter)).unwrap_or(text);
        }
    }
    text
}

#[test]
fn mutated_text_gets_the_oracles_verdict() {
    for seed in 0..rounds() {
        let text = mutated(&mut Rng::with_seed(seed));
        assert!(agrees_with_oracle(&text), "{:?}", shortened(text));
    }
}

#[test]
fn edits_give_the_answers_of_a_fresh_parse() {
    for seed in 0..rounds() / 4 {
        let rng = &mut Rng::with_seed(seed);
        let text = stream(rng);
        let batch = |_| (0..rng.usize(1..4)).map(|_| edit(rng, &text)).collect();
        let batches: Vec<_> = (0..4).map(batch).collect();
        check_edits(&text, &batches);
    }
}

#[test]
fn formatting_and_sorting_keep_the_data() {
    for seed in 0..rounds() {
        let rng = &mut Rng::with_seed(seed);
        check_rewrites(&stream(rng), rng.usize(1..5));
        check_rewrites(&mutated(rng), 2);
    }
}
