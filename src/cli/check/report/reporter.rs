//! The interface that each output format implements, and the summary that ends a report.

use std::io;

use serde::Serialize;

use crate::cli::run::console::{Console, counted};
use crate::cli::run::finding::Finding;
use crate::cli::run::inputs::Input;

pub trait Reporter: Send {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()>;

    /// Reports that a file was not checked, for a reason that no finding gives. The reason has
    /// already been printed on standard error.
    fn unchecked(&mut self, _: &Input, _reason: &str, _: &mut Console) -> io::Result<()> {
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut Console) -> io::Result<()>;
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub files: usize,
    pub errors: usize,
    pub warnings: usize,
    /// Includes information diagnostics and deprecations.
    pub hints: usize,
    pub syntax_only: usize,
    pub unchecked: usize,
}

impl Summary {
    pub fn sentence(&self) -> String {
        if self.files == 0 {
            return "There are no files to check.".into();
        }
        let kinds = [(self.errors, "error"), (self.warnings, "warning"), (self.hints, "hint")];
        let found =
            kinds.iter().filter(|kind| kind.0 > 0).map(|&(count, noun)| counted(count, noun));
        let mut sentence = match found.reduce(|all, next| all + ", " + &next) {
            Some(found) => format!("{found} in {}.", counted(self.files, "file")),
            None => format!("No problems in {}.", counted(self.files - self.unchecked, "file")),
        };
        if self.syntax_only > 0 {
            sentence += &format!(" {} checked for syntax only (no schema).", self.syntax_only);
        }
        if self.unchecked > 0 {
            sentence += &format!(" {} could not be checked.", self.unchecked);
        }
        sentence
    }
}
