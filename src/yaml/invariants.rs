//! What must hold for any text. The tests and the fuzzer both call this.

use std::sync::Arc;

use super::format::{Formatted, Layout, format};
use super::lower::{Lowered, Options, SourceLookup};
use super::sort::sort;
use crate::limits::Cancel;
use crate::text::{ChangeSet, Span, Splice, Text};
use crate::values::SourceMap;

/// Limits so low that a short text exercises what a long one does.
fn small_options(chunk_bytes: usize) -> Arc<Options> {
    let mut options = Options { chunk_bytes, ..Options::new(12) };
    options.bounds.small_bytes = 48;
    Arc::new(options)
}

fn lower(text: &Text, options: Arc<Options>) -> Arc<Lowered> {
    Lowered::build(text, options, &Cancel::default()).expect("nothing cancels it").into()
}

/// Everything that a request could learn from a lowered text.
fn answers(lowered: &Arc<Lowered>, text: &Text) -> String {
    let lookup = SourceLookup::new(lowered.clone(), text);
    let mut errors: Vec<_> = lookup
        .errors()
        .map(|error| (error.span.start, error.span.end, format!("{:?}", error.kind)))
        .collect();
    errors.sort();
    let json = lowered.json.to_string();
    let origins: Vec<_> =
        json.match_indices(['"', '{', ']', '?']).map(|(at, _)| lookup.origin(at..at + 1)).collect();
    let hints: Vec<_> = json.match_indices('\n').map(|(at, _)| lowered.hint_at(at)).collect();
    let source = text.to_string();
    let names =
        source.match_indices(['&', '*']).filter_map(|(at, _)| lookup.anchor(&lookup.name_at(at)?));
    let uses = names.map(|anchor| {
        let mut aliases = Vec::new();
        let found = lookup.aliases(&anchor.span, &Cancel::default(), |alias| {
            aliases.push(alias);
            true
        });
        (anchor.span, found, aliases)
    });
    let uses: Vec<_> = uses.collect();
    format!("{json}\n{errors:?}\n{origins:?}\n{hints:?}\n{:?}\n{uses:?}", lowered.hints)
}

/// Panics unless the JSON is well formed, and is after each batch of edits what a fresh parse gives.
pub fn check_edits(text: &str, batches: &[Vec<(Span, String)>]) {
    let mut text = Text::from(text);
    let mut lowered = lower(&text, small_options(8));
    for batch in batches {
        let mut changes = ChangeSet::default();
        for (span, new) in batch {
            let span = text.floor(span.start)..text.floor(span.end.max(span.start));
            changes.push(Splice { start: span.start, removed: span.len(), inserted: new.len() });
            text.replace(span, &new.as_str().into());
        }
        let (updated, json_changes) =
            lowered.updated(&text, &changes, &Cancel::default()).expect("nothing cancels it");
        let (updated, source) = (Arc::new(updated), text.to_string());
        let fresh = lower(&text, small_options(usize::MAX / 8));
        assert_eq!(answers(&updated, &text), answers(&fresh, &text), "{source:?}");

        let (mut patched, json) = (lowered.json.to_string(), updated.json.to_string());
        for splice in json_changes.splices() {
            patched.replace_range(
                splice.start..splice.start + splice.removed,
                &json[splice.start..splice.end()],
            );
        }
        assert_eq!(patched, json, "{source:?}");
        for line in json.lines() {
            let parsed = serde_json::from_str::<serde::de::IgnoredAny>(&line.replace('?', "0"));
            assert!(parsed.is_ok(), "{source:?} gives {line}");
        }
        lowered = updated;
    }
}

/// Panics unless formatting keeps the data and is done in one pass, and sorting only moves text.
pub fn check_rewrites(text: &str, indent: usize) {
    let (options, cancel) = (Arc::new(Options::new(64)), Cancel::default());
    let layout =
        Layout { indent, bracket_spacing: None, insert_final_newline: true, max_bytes: usize::MAX };
    if let Ok(Formatted::Changed(new)) = format(text, layout, options.bounds, &cancel) {
        // A collection that is a key is lowered as its text, so white space is left out of this.
        let json = |text: &str| {
            let json = lower(&text.into(), options.clone()).json.to_string();
            json.replace(' ', "").replace("\\t", "")
        };
        assert_eq!(json(&new), json(text), "{text:?} became {new:?}");
        assert_eq!(
            format(&new, layout, options.bounds, &cancel),
            Ok(Formatted::Unchanged),
            "{text:?} became {new:?}"
        );
    }
    if let Ok(Some(sorted)) = sort(text, &str::cmp, options.bounds, &cancel) {
        // Only white space and a block scalar's chomping indicator may come or go.
        let bytes = |text: &str| {
            let mut bytes =
                Vec::from_iter(text.bytes().filter(|byte| !b" \t\r\n+-".contains(byte)));
            bytes.sort_unstable();
            bytes
        };
        assert_eq!(bytes(&sorted), bytes(text), "{text:?} became {sorted:?}");
    }
}
