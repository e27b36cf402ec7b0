//! JSON's answers after edits, in tiny blocks, are those of a fresh parse, and its edits lose nothing.
//!
//! After some settings the input is a text, and then edits to it. The byte 2 separates them.

#![no_main]

use plimsoll::json::Json;
use plimsoll::lang::{
    Context, Diagnostic, DiagnosticCode, Document, FormatOptions, Language, Result,
};
use plimsoll::limits::{Capped, Limits};
use plimsoll::text::{ChangeSet, Edits, Span, Splice, Uri};
use plimsoll_fuzz::{stretch, tight, within};
use serde_json::Value;

const NAMES: [&str; 3] = ["file:///a.json", "file:///a.jsonc", "file:///a.jsonl"];
const MAX_TEXT_BYTES: usize = 600;
const CAP: usize = 40;

struct Case {
    cx: Context,
    options: FormatOptions,
    uri: Uri,
}

/// All that is asked of one version of a document.
#[derive(Debug, PartialEq)]
struct Answers {
    diagnostics: Vec<Diagnostic>,
    navigation: String,
    /// The text when formatted, when formatted in part, when sorted, and when sorted and formatted.
    edited: [String; 4],
}

fn list<T>(cap: usize, fill: impl FnOnce(&mut Capped<T>) -> Result<()>) -> Vec<T> {
    let mut out = Capped::new(cap);
    fill(&mut out).unwrap();
    out.into_vec()
}

impl Case {
    fn document(&self, text: &str) -> Document {
        Document::new(self.uri.clone(), "", text.into())
    }

    fn edited(&self, text: &str, fill: impl FnOnce(&mut Edits<'_>) -> Result<()>) -> String {
        let (rope, mut text) = (text.into(), text.to_owned());
        let mut edits = Edits::new(&rope, &self.cx.limits);
        fill(&mut edits).unwrap();
        edits.into_vec().into_iter().rev().for_each(|it| text.replace_range(it.span, &it.text));
        text
    }

    fn ask(&self, json: &Json, doc: &Document, span: Span) -> Answers {
        let (Case { cx, options, .. }, text) = (self, doc.text.to_string());
        // The smallest blocks cost most. Formatting may indent each token to the depth limit.
        let bound = 1024 * 1024 + text.len() * (1024 + 64 * cx.limits.max_document_depth);
        within(bound, || {
            let symbols = list(CAP, |out| json.symbols(doc, cx, out));
            let selections = json.selections(doc, &[span.start], cx).unwrap().remove(0);
            let encloses = |outer: &Span, inner: &Span| {
                text.get(outer.clone()).is_some()
                    && outer.start <= inner.start
                    && inner.end <= outer.end
            };
            assert!(
                symbols
                    .iter()
                    .all(|it| encloses(&it.span, &it.name_span) && !it.name.trim().is_empty())
            );
            assert!(selections.windows(2).all(|pair| encloses(&pair[1], &pair[0])));
            let folds = list(CAP, |out| json.folds(doc, cx, out));
            let hover = json.hover(doc, span.start, cx);
            let format = |span| self.edited(&text, |out| json.format(doc, span, options, cx, out));
            let sort = |options| {
                self.edited(&text, |out| json.perform(doc, "source.sort.json", options, cx, out))
            };
            Answers {
                diagnostics: list(CAP, |out| json.diagnostics(doc, cx, out)),
                navigation: format!("{symbols:?} {selections:?} {folds:?} {hover:?}"),
                edited: [format(None), format(Some(span)), sort(None), sort(Some(options))],
            }
        })
    }

    /// Whether a text has a fault other than a trailing comma, a repeated key or a comment.
    fn is_broken(&self, text: &str) -> bool {
        let doc = self.document(text);
        let all = list(usize::MAX, |out| Json::default().diagnostics(&doc, &self.cx, out));
        all.iter().any(|it| !matches!(it.code, Some(DiagnosticCode::Number(519..=521))))
    }

    fn check_edits(&self, text: &str, edited: &[String; 4]) {
        if self.is_broken(text) {
            return assert!(edited.iter().all(|it| it == text), "a broken text was edited");
        }
        let in_any_order = |text| {
            let mut all = tokens(text);
            all.sort_unstable();
            all
        };
        let data = |text: &str| serde_json::from_str::<Value>(text).ok();
        assert!(
            edited[..2].iter().all(|formatted| tokens(formatted) == tokens(text)),
            "{edited:?}"
        );
        for new in edited {
            assert_eq!(in_any_order(new), in_any_order(text));
            assert!(
                !self.is_broken(new) && data(text).is_none_or(|old| data(new) == Some(old)),
                "{new:?}"
            );
        }
    }
}

/// The tokens and comments of a text that is not broken.
fn tokens(text: &str) -> Vec<&str> {
    let mut rest = text.trim_start_matches('\u{FEFF}');
    let next = || {
        rest = rest.trim_ascii_start();
        let until = |stops: &str| rest.find(|c| stops.contains(c)).unwrap_or(rest.len());
        let len = match rest.as_bytes() {
            [] => return None,
            [b'/', b'/', ..] => until("\r\n"),
            [b'/', b'*', ..] => rest[2..].find("*/")? + 4,
            bytes @ [b'"', ..] => {
                let mut at = 1;
                while bytes[at] != b'"' {
                    at += 1 + usize::from(bytes[at] == b'\\');
                }
                at + 1
            }
            _ => until(" \t\r\n,:[]{}/\"").max(1),
        };
        let token;
        (token, rest) = rest.split_at(len);
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

fn text_of(bytes: &[u8]) -> String {
    let bytes = stretch(bytes);
    String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_TEXT_BYTES)]).into_owned()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[name, block, depth, flags], input)) = data.split_first_chunk() else { return };
    let name = NAMES[usize::from(name) % NAMES.len()];
    let limits = Limits {
        max_document_depth: tight(depth, 128),
        max_edits: [1, 3, 1000, 1000][usize::from(flags >> 6)],
        ..Limits::default()
    };
    let case = Case {
        cx: Context { limits: limits.into(), ..Context::default() },
        options: FormatOptions {
            tab_size: usize::from(flags & 3),
            insert_spaces: flags & 4 == 0,
            insert_final_newline: flags & 8 != 0,
            keep_lines: flags & 16 != 0,
            line_width: (flags & 32 != 0).then_some(usize::from(depth % 64)),
        },
        uri: Uri::new(name),
    };

    let mut parts = input.split(|&byte| byte == 2);
    let json = Json::with_block_bytes(usize::from(block % 64) + 1);
    let mut doc = case.document(&text_of(parts.next().unwrap_or_default()));
    let mut edits = parts.filter_map(<[u8]>::split_first_chunk).take(6);
    let mut span = doc.text.floor(doc.text.len() / 2)..doc.text.len();
    loop {
        let text = doc.text.to_string();
        let answers = case.ask(&json, &doc, span.clone());
        assert_eq!(answers, case.ask(&Json::default(), &case.document(&text), span), "{text:?}");
        case.check_edits(&text, &answers.edited);

        let is_plain = !text.trim_ascii().is_empty() && !text.starts_with('\u{FEFF}');
        let is_shallow = text.matches(['[', '{']).count() <= case.cx.limits.max_document_depth;
        if name == NAMES[0] && is_plain && is_shallow {
            let is_repeat = |it: &Diagnostic| it.code == Some(DiagnosticCode::Number(520));
            let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            assert_eq!(answers.diagnostics.iter().all(is_repeat), is_json, "{text:?}");
        }

        let Some((&[high, low, removed], typed)) = edits.next() else { break };
        let (mut rope, typed) = (doc.text.clone(), text_of(typed));
        let start = rope.floor(usize::from(u16::from_be_bytes([high, low])) % (rope.len() + 1));
        let end = rope.floor(start + usize::from(removed % 32));
        rope.replace(start..end, &typed.as_str().into());
        let splice = Splice { start, removed: end - start, inserted: typed.len() };
        (doc, span) = (doc.edited(rope, &ChangeSet::from_iter([splice])), start..splice.end());
    }
});
