//! Navigation, renaming, hover and completion for anchors and aliases.

use foldhash::HashSet;

use super::completion::Word;
use super::parsed::Parsed;
use crate::lang::{Completion, CompletionKind, Context, Failure, Hover, Markup, Result};
use crate::limits::Capped;
use crate::text::{Span, clip};

/// How much of an anchored node a hover shows.
const HOVER_LINES: usize = 20;
const HOVER_LINE_CHARS: usize = 120;

fn without_sigil(span: Span) -> Span {
    span.start + 1..span.end
}

pub fn name_at(parsed: &Parsed, offset: usize) -> Option<Span> {
    parsed.lookup.name_at(offset).map(without_sigil)
}

/// Adds the anchor that is at `offset` or that the alias there refers to, and then its aliases.
pub fn uses(parsed: &Parsed, offset: usize, cx: &Context, out: &mut Capped<Span>) -> Result<()> {
    let anchor = parsed.lookup.name_at(offset).and_then(|name| parsed.lookup.anchor(&name));
    if let Some(anchor) = anchor.filter(|anchor| out.push(without_sigil(anchor.span.clone()))) {
        parsed.lookup.aliases(&anchor.span, &cx.cancel, |alias| out.push(without_sigil(alias)))?;
    }
    Ok(())
}

/// Declines a name that is not valid, or that would change what some alias refers to.
pub fn check_name(parsed: &Parsed, uses: &[Span], name: &str, cx: &Context) -> Result<()> {
    if name.is_empty()
        || name.contains(|c: char| c.is_whitespace() || c.is_control() || ",[]{}".contains(c))
    {
        let reason = "An anchor's name cannot be empty, or hold a space, a comma or a bracket.";
        return Err(Failure::Declined(reason.into()));
    }
    let (Some(first), Some(last)) = (uses.first(), uses.last()) else { return Ok(()) };
    cx.cancel.check()?;
    let is_new = parsed.text.slice(first.clone()) != name;
    if is_new && parsed.lookup.anchors_before(last.end).any(|other| other == name) {
        return Err(Failure::Declined(format!(
            "This document already has an anchor named {}.",
            clip(name, 80)
        )));
    }
    Ok(())
}

/// The text of the node that the alias at `offset` refers to.
pub fn hover(parsed: &Parsed, offset: usize) -> Option<Hover> {
    let span = parsed.lookup.name_at(offset)?;
    let anchor = parsed.lookup.anchor(&span).filter(|anchor| anchor.span != span)?;
    let limit = anchor.span.start + HOVER_LINES * HOVER_LINE_CHARS;
    let end = anchor.node_end.unwrap_or(usize::MAX);
    let node = parsed.text.slice(anchor.span.start..end.min(limit));
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let least =
        node.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines = node
        .lines()
        .take(HOVER_LINES)
        .map(|line| clip(&line[indent(line).min(least)..], HOVER_LINE_CHARS));
    let mut shown: Vec<String> = lines.collect();
    if end > limit || node.lines().nth(HOVER_LINES).is_some() {
        shown.push("…".into());
    }
    Some(Hover { span, contents: Markup::default().code_block("yaml", &shown.join("\n")) })
}

/// Offers the anchors in scope for a word that starts with `*`.
pub fn complete(parsed: &Parsed, word: &Word, out: &mut Capped<Completion>) {
    let span = without_sigil(word.span.clone());
    let mut seen = HashSet::default();
    let names =
        parsed.lookup.anchors_before(word.span.start).filter(|name| seen.insert(name.clone()));
    out.extend(names.map(|name| Completion::new(name, CompletionKind::Variable, span.clone())));
}
