//! Choosing which of a file's findings to show, when there are more than the limit.
//!
//! The most severe are kept, and among equals the first. A warning can therefore lose its place to
//! an error much later in a streamed file, so it is held back until the file ends.

use std::collections::BTreeMap;

use crate::cli::run::finding::Finding;
use crate::lang::{Diagnostic, Severity};

#[derive(Default)]
pub struct Selection {
    /// How many findings have been shown, and how many have been offered.
    released: usize,
    offered: usize,
    /// By severity and then by order, so that the last entry is the first to be dropped.
    held: BTreeMap<(Severity, usize), Finding>,
    /// Whether some were left out.
    pub is_truncated: bool,
}

impl Selection {
    /// Takes the file's next finding, and returns it if it can be shown at once.
    ///
    /// A pipe may never end, so `is_live` shows its findings as they come, up to half the limit.
    pub fn offer(&mut self, finding: Finding, limit: usize, is_live: bool) -> Option<Finding> {
        self.offered += 1;
        let is_certain =
            finding.severity == Severity::Error || is_live && self.released < limit / 2;
        // The last place is kept for the notice that there are more.
        if is_certain && self.held.is_empty() && self.released + 1 < limit {
            self.released += 1;
            return Some(finding);
        }
        self.held.insert((finding.severity, self.offered), finding);
        if self.released + self.held.len() > limit {
            self.held.pop_last();
            self.is_truncated = true;
        }
        None
    }

    /// Whether no later finding could change what is shown.
    pub fn is_final(&self) -> bool {
        let least_severe = self.held.last_key_value().map(|((severity, _), _)| *severity);
        self.is_truncated && least_severe == Some(Severity::Error)
    }

    /// The findings that were held back, in order. If the list was truncated, the least severe one
    /// is replaced with a notice that says so, which comes last.
    pub fn finish(mut self) -> Vec<Finding> {
        let replaced = self.is_truncated.then(|| self.held.pop_last()).flatten();
        let notice = replaced.map(|(_, mut notice)| {
            let Diagnostic { code, message, .. } =
                Diagnostic::too_many(self.released + self.held.len());
            (notice.code, notice.message, notice.related) = (code, message, None);
            notice
        });
        let mut held = Vec::from_iter(self.held);
        held.sort_by_key(|((_, order), _)| *order);
        held.into_iter().map(|(_, finding)| finding).chain(notice).collect()
    }
}
