//! Checking a whole document.

use super::evaluator::{Evaluation, Evaluator};
use super::fuel::Halt;
use super::outcome::Mode;
use super::task::ItemTask;
use crate::lang::{Context, Result};
use crate::limits::Cancelled;
use crate::schema::Schemas;
use crate::schema::report::{Finding, SkipReason, deduplicate};
use crate::text::Span;
use crate::values::Tree;

pub struct Outcome {
    /// The findings, in document order.
    pub found: Vec<Finding>,
    /// Whether the check stopped because it reached the limit on findings.
    pub is_cut: bool,
    /// If the check is incomplete, the first span that was skipped (when known) and the reason.
    pub skipped: Option<(Option<Span>, SkipReason)>,
}

impl Schemas {
    /// Checks a document, and stops after about `max_findings` findings. It looks for violations first and
    /// for hints afterwards.
    pub(crate) fn check(
        &self,
        tree: &Tree,
        asserts_formats: Option<bool>,
        max_findings: usize,
        cx: &Context,
    ) -> Result<Outcome> {
        let run = Evaluation::new(self, tree, tree.text.len(), asserts_formats, cx);
        let mut evaluator = Evaluator::new(&run);
        evaluator.reader.may_split = true;
        // Allow some extra findings, because duplicates are removed afterwards.
        evaluator.report.max_findings = max_findings.saturating_add(max_findings / 4);
        for mode in [Mode::Violations, Mode::Hints] {
            evaluator.mode = mode;
            evaluator.visit_roots(ItemTask::Records);
        }
        let Evaluator { fuel, report, skipped, .. } = evaluator;
        let skipped = match fuel.halt {
            Some(Halt::Cancelled) => return Err(Cancelled.into()),
            Some(Halt::OutOfFuel) => Some((None, SkipReason::Fuel)),
            Some(Halt::TooManyFindings) => None,
            None => skipped.first.map(|(span, reason)| (Some(span), reason)),
        };
        let mut found = report.found;
        deduplicate(&mut found);
        Ok(Outcome { found, is_cut: fuel.halt == Some(Halt::TooManyFindings), skipped })
    }
}
