//! Faults, their fixes, and the bounded list that collects them.

use std::fmt::{self, Display};

use super::at::{At, Place};
use crate::lang::{Diagnostic, DiagnosticCode, Severity, spelling};
use crate::text::clip;

/// The code of every fault that has none of its own.
pub(super) const PARSE: &str = "parse_error";
/// The code of text that the compiler passes over without a word.
pub(super) const IGNORED: &str = "ignored_text";
pub(super) const LIMIT: &str = DiagnosticCode::LIMIT;
pub(super) const TOO_DEEP: &str = DiagnosticCode::TOO_DEEP;

/// How many known names one file's faults are compared with, in all, in search of suggestions.
const SUGGESTION_FUEL: usize = 50_000;
/// The longest text that is quoted whole, or taken for a misspelt name.
const MAX_WORD: usize = 64;

/// Text of the user's in a message: in backticks, short, and on one line.
pub(super) struct Quote<'a>(pub &'a str);

impl Display for Quote<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", clip(self.0, MAX_WORD))
    }
}

/// A change that mends a fault.
#[derive(Clone, Debug)]
pub(super) struct Fix {
    pub title: String,
    pub at: At,
    /// The new text, with LF for any line ending.
    pub text: String,
}

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub code: &'static str,
    pub severity: Severity,
    pub at: At,
    pub message: String,
    /// The earlier thing that this one repeats or contradicts.
    pub first: Option<At>,
    pub fix: Option<Fix>,
    /// Whether the parser reported it, or it says that some of the file was not parsed.
    pub is_syntax: bool,
}

impl Fault {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic {
            code: Some(DiagnosticCode::Name(self.code)),
            related: self.first.map(|at| (at.span(), "The other one is here.".to_owned())),
            ..Diagnostic::new(self.at.span(), self.severity, &self.message)
        }
    }
}

/// Collects a source's faults. Errors and warnings are capped apart, so neither hides the other.
pub(super) struct Faults<'a> {
    source: &'a str,
    list: Vec<Fault>,
    /// How many more errors fit, and how many more warnings.
    room: [usize; 2],
    fuel: usize,
    /// How many faults were reported, kept or not.
    pub count: usize,
    /// Whether a limit kept some of the source from being read.
    pub is_limited: bool,
}

/// A fault that was just reported, to which more can be added. It is empty if the list was full.
pub(super) struct Reported<'a, 'b>(Option<&'b mut Faults<'a>>);

impl<'a> Faults<'a> {
    pub fn new(source: &'a str, cap: usize) -> Self {
        let (list, fuel) = (Vec::new(), SUGGESTION_FUEL);
        Faults { source, list, room: [cap; 2], fuel, count: 0, is_limited: false }
    }

    pub fn report(
        &mut self,
        severity: Severity,
        code: &'static str,
        place: impl Place,
        message: impl Display,
    ) -> Reported<'a, '_> {
        self.count += 1;
        let is_limit = matches!(code, LIMIT | TOO_DEEP);
        self.is_limited |= is_limit;
        let room = &mut self.room[usize::from(severity != Severity::Error)];
        if *room == 0 {
            return Reported(None);
        }
        *room -= 1;
        let (at, message) = (place.within(self.source), message.to_string());
        self.list.push(Fault {
            code,
            severity,
            at,
            message,
            first: None,
            fix: None,
            is_syntax: is_limit,
        });
        Reported(Some(self))
    }

    pub fn error(
        &mut self,
        code: &'static str,
        place: impl Place,
        message: impl Display,
    ) -> Reported<'a, '_> {
        self.report(Severity::Error, code, place, message)
    }

    pub fn warning(
        &mut self,
        code: &'static str,
        place: impl Place,
        message: impl Display,
    ) -> Reported<'a, '_> {
        self.report(Severity::Warning, code, place, message)
    }

    /// The known name that `word` is most likely a misspelling of.
    pub fn nearest<'n>(
        &mut self,
        word: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        if word.is_empty() || word.len() > MAX_WORD {
            return None;
        }
        let known = known.into_iter().take(self.fuel).inspect(|_| self.fuel -= 1);
        spelling::meant(word, (word.len() / 3).min(2), known)
    }

    /// Says that the errors so far are the parser's.
    pub fn end_syntax(&mut self) {
        self.list.iter_mut().for_each(|it| it.is_syntax |= it.severity == Severity::Error);
    }

    /// Adds the faults that were collected apart.
    pub fn append(&mut self, mut more: Faults<'_>) {
        self.list.append(&mut more.list);
    }

    /// The faults in the order of the source.
    pub fn into_vec(mut self) -> Vec<Fault> {
        self.list.sort_by_key(|fault| fault.at.start());
        self.list
    }
}

impl Reported<'_, '_> {
    fn with(mut self, change: impl FnOnce(&mut Fault, &str)) -> Self {
        if let Some(Faults { list, source, .. }) = self.0.as_deref_mut()
            && let Some(fault) = list.last_mut()
        {
            change(fault, source);
        }
        self
    }

    /// Points to the earlier thing that the fault repeats.
    pub fn first(self, place: impl Place) -> Self {
        self.with(|fault, source| fault.first = Some(place.within(source)))
    }

    pub fn fix(self, title: impl Display, place: impl Place, text: impl Display) -> Self {
        self.with(|fault, source| {
            let (title, text) = (title.to_string(), text.to_string());
            fault.fix = Some(Fix { title, at: place.within(source), text });
        })
    }

    /// Suggests `name` in the place of the text at fault.
    pub fn suggest(self, name: &str) -> Self {
        self.with(|fault, _| {
            fault.message += &format!(" Did you mean {}?", Quote(name));
            let title = format!("Change to {}", Quote(name));
            fault.fix = Some(Fix { title, at: fault.at, text: name.to_owned() });
        })
    }

    /// Suggests the nearest of `known` in the place of the text at fault, if one is near.
    pub fn among<'n>(mut self, known: impl IntoIterator<Item = &'n str>) -> Self {
        let nearest = self.0.as_deref_mut().and_then(|faults| {
            let word = &faults.source[faults.list.last()?.at];
            faults.nearest(word, known)
        });
        match nearest {
            Some(name) => self.suggest(name),
            None => self,
        }
    }
}
