//! A capped list of diagnostics from several checks, in which warnings never crowd out an error.

use super::{Diagnostic, Result, Severity};
use crate::limits::Capped;

/// The most severe diagnostics so far, most severe first. Among equally severe ones, those from
/// earlier checks are kept.
pub struct Findings {
    kept: Vec<Diagnostic>,
    cap: usize,
    is_cut: bool,
}

impl Findings {
    pub fn new(cap: usize) -> Self {
        Findings { kept: Vec::new(), cap, is_cut: false }
    }

    /// Runs a check whose diagnostics are at most as severe as `worst`. It gets the room that is
    /// not already taken by diagnostics at least that severe.
    pub fn add(
        &mut self,
        worst: Severity,
        check: impl FnOnce(&mut Capped<Diagnostic>) -> Result<()>,
    ) -> Result<()> {
        let taken = self.kept.partition_point(|kept| kept.severity <= worst);
        let mut found = Capped::new(self.cap - taken);
        check(&mut found)?;
        self.is_cut |= found.is_cut() || self.kept.len() + found.items().len() > self.cap;
        self.kept.extend(found.into_vec());
        self.kept.sort_by_key(|diagnostic| diagnostic.severity);
        self.kept.truncate(self.cap);
        Ok(())
    }

    /// Gives the diagnostics to `out`, in the document's order.
    pub fn finish(mut self, out: &mut Capped<Diagnostic>) {
        self.kept.sort_by_key(|diagnostic| (diagnostic.span.start, diagnostic.span.end));
        out.extend(self.kept);
        if self.is_cut {
            out.cut();
        }
    }
}
