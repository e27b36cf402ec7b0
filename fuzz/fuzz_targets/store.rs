//! The store holds what an editor holds or knows that it does not, and its accounts are exact.

#![no_main]

use arbitrary::Arbitrary;
use plimsoll::limits::Limits;
use plimsoll::store::{Change, Store, Update};
use plimsoll::text::{Encoding, Fragment, Locator, Position, Text, TextBuilder, Uri};
use plimsoll_fuzz::{however_chunked, stretch, tight, within};

const DOCUMENTS: usize = 4;

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    limits: [u8; 3],
    encoding: u8,
    chunk: u8,
    steps: Vec<(u8, Step<'a>)>,
}

/// Two positions, each a line and a column, which need not be in order or in the text.
type Range = [(u8, u16); 2];

#[derive(Arbitrary, Debug)]
enum Step<'a> {
    Open(Option<i8>, &'a [u8]),
    Change(Option<i8>, Vec<(Option<Range>, &'a [u8])>),
    Lose,
    Close,
}

/// The text that some bytes arrive as, or its length if that is over `limit`.
fn arrive(bytes: &[u8], chunk: u8, limit: usize) -> Result<Fragment, usize> {
    let bytes = stretch(bytes);
    let build = |chunks: std::slice::Chunks<'_, u8>| {
        let mut builder = TextBuilder::new(limit);
        chunks.for_each(|chunk| builder.push(chunk));
        builder.finish()
    };
    let text = however_chunked(&bytes, chunk, |chunks| build(chunks).map(string));
    if let Ok(valid) = str::from_utf8(&bytes) {
        assert_eq!(text, if valid.len() <= limit { Ok(valid.into()) } else { Err(valid.len()) });
    }
    build(bytes.chunks(usize::MAX))
}

fn string(fragment: Fragment) -> String {
    Text::from(fragment).to_string()
}

/// Checks lines against a plain count, and that a position leads back to its offset.
fn check_positions(text: &Text, string: &str, encoding: Encoding) {
    let mut locator = Locator::new(text, encoding);
    let offsets = string.char_indices().map(|(at, _)| at).chain([string.len()]);
    for at in offsets.step_by(string.len() / 16 + 1) {
        let (before, position) = (&string[..at], text.position(at, encoding));
        assert_eq!(locator.position(at), position);
        if !(before.ends_with('\r') && string[at..].starts_with('\n')) {
            let ends = before.matches(['\r', '\n']).count() - before.matches("\r\n").count();
            assert_eq!((position.line, text.offset(position, encoding)), (ends, at));
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: Input<'_>| {
    let Input { limits: [one, all, count], encoding, chunk, steps } = input;
    let encoding = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32][usize::from(encoding % 3)];
    let limits = Limits {
        max_document_bytes: tight(one, 30_000),
        max_open_document_bytes: tight(all, 50_000),
        max_open_documents: usize::from(count) % (DOCUMENTS + 1),
        ..Limits::default()
    };
    let typed = |bytes| arrive(bytes, chunk, usize::MAX).unwrap();
    let received = |bytes| arrive(bytes, chunk, limits.max_document_bytes);
    let mut store = Store::new(&limits);

    for (name, step) in steps.into_iter().take(32) {
        let uri = Uri::new(&format!("untitled:{}", usize::from(name) % DOCUMENTS));
        let before = store.get(&uri).map(|held| held.doc.text.clone());
        let mut expected = before.as_ref().map(Text::to_string).unwrap_or_default();
        let bound = |bytes: usize| 256 * 1024 + 32 * (bytes + limits.max_document_bytes);
        let held_version = store.get(&uri).and_then(|held| held.version);
        let may_be_duplicate =
            matches!(step, Step::Change(Some(version), _) if held_version == Some(version.into()));
        let update = match step {
            Step::Open(version, bytes) => {
                let fragment = received(bytes);
                expected = string(typed(bytes));
                within(bound(0), || store.open(&uri, "", version.map(i64::from), fragment))
            }
            Step::Change(version, parts) => {
                let (mut changes, mut bytes) = (Vec::new(), 0);
                let mut editor = before.clone().unwrap_or_default();
                for (range, written) in parts.into_iter().take(4) {
                    let place = |(line, column): (u8, u16)| Position {
                        line: line.into(),
                        column: column.into(),
                    };
                    let range = range.map(|[from, to]| (place(from), place(to)));
                    let span = range.map_or(0..editor.len(), |(from, to)| {
                        editor.offset(from.min(to), encoding)..editor.offset(from.max(to), encoding)
                    });
                    let (new, text) = (typed(written), received(written));
                    editor.replace(span.clone(), &new);
                    expected.replace_range(span, &string(new.clone()));
                    bytes += new.len();
                    changes.push(Change { range, text });
                }
                within(bound(bytes), || {
                    store.change(&uri, version.map(i64::from), changes, encoding)
                })
            }
            Step::Lose => {
                store.mark_stale(&uri);
                assert!(store.get(&uri).is_none_or(|held| held.is_stale));
                Update::Ignored
            }
            Step::Close => {
                store.close(&uri);
                assert!(store.get(&uri).is_none() && !store.is_desynced(&uri));
                continue;
            }
        };

        let after = store.get(&uri).map(|held| &held.doc.text);
        if let (Update::Applied, Some(text)) = (update, after) {
            assert_eq!(text.to_string(), expected);
            assert!(!store.is_desynced(&uri) && text.len() <= limits.max_document_bytes);
            check_positions(text, &expected, encoding);
        } else {
            assert_eq!(after.map(Text::to_string), before.as_ref().map(Text::to_string));
            assert!(
                store.is_desynced(&uri)
                    || (update == Update::Ignored && (after.is_none() || may_be_duplicate))
            );
        }
        let held = (store.iter().count(), store.iter().map(|held| held.doc.text.len()).sum());
        assert_eq!((store.budget().documents(), store.budget().bytes()), held);
        assert!(held.0 <= limits.max_open_documents && held.1 <= limits.max_open_document_bytes);
    }
});
