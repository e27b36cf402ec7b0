//! Merge keys, resolved on the compact JSON that the writer has produced.

use foldhash::HashSet;

use super::map::Entry;
use super::resolve::UNKNOWN;
use crate::text::Span;
use crate::text::scan::next_string_stop;

/// The value of a `<<` key, set aside until its mapping ends and all of its own keys are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergeSource {
    pub json: String,
    pub entries: Vec<Entry>,
}

/// A member that a merge adds.
pub struct Merged<'a> {
    pub source: &'a MergeSource,
    pub span: Span,
    /// The key, with its quotes.
    pub key: &'a str,
}

/// The end of the string whose opening quote is at `start`.
fn string_end(json: &str, start: usize) -> usize {
    let mut at = next_string_stop(json.as_bytes(), start + 1);
    while json.as_bytes().get(at) == Some(&b'\\') {
        at = next_string_stop(json.as_bytes(), at + 2);
    }
    at + 1
}

/// The items of the array, or the members of the object, that opens at `start`. It need not be closed.
fn items(json: &str, start: usize) -> impl Iterator<Item = Span> {
    let mut next = Some(start + 1);
    std::iter::from_fn(move || {
        let start = next.take()?;
        let (mut at, mut depth) = (start, 0usize);
        while let Some(&byte) = json.as_bytes().get(at) {
            match byte {
                b'"' => at = string_end(json, at) - 1,
                b'[' | b'{' => depth += 1,
                b']' | b'}' | b',' if depth == 0 => {
                    next = (byte == b',').then_some(at + 1);
                    break;
                }
                b']' | b'}' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        (at > start).then_some(start..at)
    })
}

impl MergeSource {
    /// The value itself, or each of its items if it is a list.
    fn parts(&self) -> Vec<Span> {
        if self.json.starts_with('[') {
            items(&self.json, 0).collect()
        } else {
            vec![0..self.json.len(); 1]
        }
    }

    /// Whether it is a mapping or a list of them, as far as can be known.
    pub fn is_mergeable(&self) -> bool {
        let is_mapping = |part: &str| part.starts_with('{') || part == UNKNOWN;
        self.parts().into_iter().all(|part| is_mapping(&self.json[part]))
    }

    pub fn has_unknown_part(&self) -> bool {
        self.parts().into_iter().any(|part| self.json[part] == *UNKNOWN)
    }
}

/// The members that `sources` add to the object `own`. Its own keys win, and then the earlier source.
pub fn merged<'a>(own: &str, sources: &'a [MergeSource]) -> Vec<Merged<'a>> {
    let key_span = |json, member: &Span| member.start..string_end(json, member.start);
    let mut keys: HashSet<&str> =
        items(own, 0).map(|member| &own[key_span(own, &member)]).collect();
    let mut added = Vec::new();
    for source in sources {
        let json = &*source.json;
        let mappings =
            source.parts().into_iter().filter(|part| json[part.start..].starts_with('{'));
        for span in mappings.flat_map(|part| items(json, part.start)) {
            let key = &json[key_span(json, &span)];
            if keys.insert(key) {
                added.push(Merged { source, span, key });
            }
        }
    }
    added
}
