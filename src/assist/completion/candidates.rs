//! Collects completions without duplicates, up to a limit on both their number and their total
//! size.

use foldhash::HashMap;

use super::suggestion::Suggestion;
use crate::lang::Completion;
use crate::limits::Capped;
use crate::schema::Schema;
use crate::text::clip;

const LABEL_CHARS: usize = 200;

/// Shortens text to fit one line of the completion menu.
pub fn brief(text: &str) -> String {
    clip(text, LABEL_CHARS)
}

pub fn is_set(schema: Schema<'_>, keyword: &str) -> bool {
    schema.get(keyword).and_then(|value| value.as_bool()) == Some(true)
}

pub struct Candidates<'a> {
    write: &'a dyn Fn(Suggestion<'_>) -> Option<Completion>,
    pub found: Capped<Completion>,
    /// For each name, its index in `found`, or `None` if the document already has it.
    by_name: HashMap<String, Option<usize>>,
    spare_bytes: usize,
    /// The index of the completion that `add` last returned, and how many of its bytes have been
    /// counted. The caller may have added text to it, which the next call counts.
    last: Option<(usize, usize)>,
}

impl<'a> Candidates<'a> {
    pub fn new(write: &'a dyn Fn(Suggestion<'_>) -> Option<Completion>, room: usize) -> Self {
        let spare_bytes = room.saturating_mul(Completion::SHARE_BYTES);
        Candidates {
            write,
            found: Capped::new(room),
            by_name: HashMap::default(),
            spare_bytes,
            last: None,
        }
    }

    pub fn leave_out(&mut self, present: impl Iterator<Item = String>) {
        self.by_name.extend(present.map(|name| (name, None)));
    }

    /// Adds a suggestion, unless there already is one with this name. Returns the new or existing
    /// completion, so that the caller can add details to it.
    pub fn add<'s>(
        &mut self,
        name: &str,
        suggest: impl FnOnce() -> Suggestion<'s>,
    ) -> Option<&mut Completion> {
        if let Some((at, counted)) = self.last.take() {
            let added = self.found.items()[at].bytes().saturating_sub(counted);
            self.spare_bytes = self.spare_bytes.saturating_sub(added);
        }
        let known = self.by_name.get(name).copied();
        if self.spare_bytes == 0 || (known.is_none() && self.found.room() == 0) {
            self.found.cut();
            return None;
        } else if let Some(known) = known {
            self.last = Some((known?, self.found.items()[known?].bytes()));
            return self.found.get_mut(known?);
        }
        let at = self.found.items().len();
        let written = (self.write)(suggest())?;
        // A format may give a label of its own, such as a string without JSON's quotes.
        let label = [&written.label, name].into_iter().find(|label| !label.is_empty());
        self.found.push(Completion { label: brief(label.unwrap_or("\"\"")), ..written });
        self.by_name.insert(name.into(), Some(at));
        self.last = Some((at, 0));
        self.found.get_mut(at)
    }
}
