//! The errors and warnings of a file, their fixes, and the bounded list that collects them.

use std::fmt::{self, Display};

use super::span::{Span32, ToSpan};
use super::steps::{self, step};
use crate::lang::spelling::{self, Sketch};
use crate::lang::{Diagnostic, DiagnosticCode, Severity};
use crate::text::clip;

/// The code of every problem that has none of its own.
pub(super) const PARSE: &str = "parse_error";
/// The code for text that the compiler silently ignores.
pub(super) const IGNORED: &str = "ignored_text";
pub(super) const LIMIT: &str = DiagnosticCode::LIMIT;
pub(super) const TOO_DEEP: &str = DiagnosticCode::TOO_DEEP;

/// The steps that the search for one file's suggestions may take. They grow with the file's size, so
/// that many small files cost no more than a large one.
fn suggestion_fuel(source: &str) -> usize {
    (4096 + 16 * source.len()).min(200_000)
}

/// The longest text that is quoted whole, or taken for a misspelt name.
const MAX_WORD: usize = 64;

/// Quotes the user's text in a message: in backticks, shortened, and on one line.
pub(super) struct Quote<'a>(pub &'a str);

impl Display for Quote<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", clip(self.0, MAX_WORD))
    }
}

/// A quick fix.
#[derive(Clone, Debug)]
pub(super) struct Fix {
    pub title: String,
    pub at: Span32,
    /// The new text, with LF for any line ending.
    pub text: String,
}

#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub code: &'static str,
    pub severity: Severity,
    pub at: Span32,
    pub message: String,
    /// The earlier thing that this one repeats or contradicts.
    pub related: Option<Span32>,
    pub fix: Option<Fix>,
    /// Whether the parser reported it, or it says that some of the file was not parsed.
    pub is_syntax: bool,
}

impl Problem {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic {
            code: Some(DiagnosticCode::Name(self.code)),
            related: self.related.map(|at| (at.span(), "The other one is here.".to_owned())),
            ..Diagnostic::new(self.at.span(), self.severity, &self.message)
        }
    }
}

/// Collects a file's problems. Errors and warnings have separate caps, so neither hides the other.
pub(super) struct Problems<'a> {
    source: &'a str,
    list: Vec<Problem>,
    /// How many more errors fit, and how many more warnings.
    room: [usize; 2],
    fuel: usize,
    /// How many problems were reported, kept or not.
    pub count: usize,
    /// Whether a limit kept some of the source from being read.
    pub is_limited: bool,
}

/// Adds details to the problem that was just reported. It does nothing if the list was full.
pub(super) struct ProblemBuilder<'a, 'b>(Option<&'b mut Problems<'a>>);

impl<'a> Problems<'a> {
    pub fn new(source: &'a str, cap: usize) -> Self {
        let fuel = suggestion_fuel(source);
        Problems { source, list: Vec::new(), room: [cap; 2], fuel, count: 0, is_limited: false }
    }

    pub fn report(
        &mut self,
        severity: Severity,
        code: &'static str,
        place: impl ToSpan,
        message: impl Display,
    ) -> ProblemBuilder<'a, '_> {
        step();
        self.count += 1;
        // A limit counts as a syntax error, because part of the file was not parsed.
        let is_syntax = matches!(code, LIMIT | TOO_DEEP);
        self.is_limited |= is_syntax;
        let room = &mut self.room[usize::from(severity != Severity::Error)];
        if *room == 0 {
            return ProblemBuilder(None);
        }
        *room -= 1;
        let at = place.within(self.source);
        let message = message.to_string();
        self.list.push(Problem {
            code,
            severity,
            at,
            message,
            related: None,
            fix: None,
            is_syntax,
        });
        ProblemBuilder(Some(self))
    }

    pub fn error(
        &mut self,
        code: &'static str,
        place: impl ToSpan,
        message: impl Display,
    ) -> ProblemBuilder<'a, '_> {
        self.report(Severity::Error, code, place, message)
    }

    pub fn warning(
        &mut self,
        code: &'static str,
        place: impl ToSpan,
        message: impl Display,
    ) -> ProblemBuilder<'a, '_> {
        self.report(Severity::Warning, code, place, message)
    }

    /// Whether another error would be kept.
    pub fn has_room_for_errors(&self) -> bool {
        self.room[0] > 0
    }

    /// Whether [`Problems::nearest`] can still find anything.
    pub fn can_suggest(&self) -> bool {
        self.fuel > 0
    }

    /// The known name that `word` is most likely a misspelling of.
    pub fn nearest<'n>(
        &mut self,
        word: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        if word.is_empty() || word.len() > MAX_WORD || !self.can_suggest() {
            return None;
        }
        // Starting a search has a cost too, even if no name is known.
        self.fuel = self.fuel.saturating_sub(16);
        let edits = (word.len() / 3).min(2);
        let sketch = Sketch::of(word);
        let affordable = known.into_iter().map_while(|name| {
            let is_near = sketch.is_near(Sketch::of(name), edits);
            let cost = if is_near { 8 + word.len() * name.len() / 8 } else { 1 };
            steps::take(cost);
            self.fuel = self.fuel.saturating_sub(cost);
            (self.fuel > 0).then_some(is_near.then_some(((), name)))
        });
        spelling::nearest(word, edits, affordable.flatten(), &mut 0).map(|(_, name)| name)
    }

    /// Marks the errors so far as syntax errors.
    pub fn end_syntax(&mut self) {
        self.list.iter_mut().for_each(|it| it.is_syntax |= it.severity == Severity::Error);
    }

    /// Adds problems that were collected separately.
    pub fn append(&mut self, mut more: Problems<'_>) {
        self.list.append(&mut more.list);
    }

    /// The problems in the order of the source.
    pub fn into_vec(mut self) -> Vec<Problem> {
        self.list.sort_by_key(|problem| problem.at.start());
        self.list
    }
}

impl ProblemBuilder<'_, '_> {
    fn with(mut self, change: impl FnOnce(&mut Problem, &str)) -> Self {
        if let Some(Problems { list, source, .. }) = self.0.as_deref_mut()
            && let Some(problem) = list.last_mut()
        {
            change(problem, source);
        }
        self
    }

    /// Points to the earlier thing that the problem repeats.
    pub fn related(self, place: impl ToSpan) -> Self {
        self.with(|problem, source| problem.related = Some(place.within(source)))
    }

    pub fn fix(self, title: impl Display, place: impl ToSpan, text: impl Display) -> Self {
        self.with(|problem, source| {
            let (title, text) = (title.to_string(), text.to_string());
            problem.fix = Some(Fix { title, at: place.within(source), text });
        })
    }

    /// Suggests `name` as a replacement for the problem's text.
    pub fn suggest(self, name: &str) -> Self {
        self.with(|problem, _| {
            problem.message += &format!(" Did you mean {}?", Quote(name));
            let title = format!("Change to {}", Quote(name));
            problem.fix = Some(Fix { title, at: problem.at, text: name.to_owned() });
        })
    }

    /// Suggests the most similar of the `known` names as a replacement, if one is similar enough.
    pub fn suggest_from<'n>(mut self, known: impl IntoIterator<Item = &'n str>) -> Self {
        let nearest = self.0.as_deref_mut().and_then(|problems| {
            let word = &problems.source[problems.list.last()?.at];
            problems.nearest(word, known)
        });
        match nearest {
            Some(name) => self.suggest(name),
            None => self,
        }
    }
}
