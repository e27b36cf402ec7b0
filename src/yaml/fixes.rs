//! The edits for quick fixes: those that schemas call for, and those for syntax errors.

use super::diagnostics::describe;
use super::parsed::Parsed;
use super::syntax::{ErrorKind, SyntaxError};
use super::write::{self, Indentation, ValueWriter, with_json};
use crate::assist::Change;
use crate::lang::{Action, Context, Result};
use crate::limits::Capped;
use crate::text::{Edit, Span};
use crate::values::{Node, Role};

const MAX_FIXES: usize = 32;
/// A longer line gets no fix.
const MAX_LINE_BYTES: usize = 16 * 1024;

fn edit(span: Span, text: impl Into<String>) -> Edit {
    Edit { span, text: text.into() }
}

/// Whether a collection, or else the collection around a node, is written in brackets.
fn is_flow(parsed: &Parsed, container: &Node) -> bool {
    parsed.tree.origin(container.token_span()).is_some_and(|bracket| !bracket.span.is_empty())
}

pub fn edits(parsed: &Parsed, change: &Change, indentation: Indentation) -> Option<Vec<Edit>> {
    let tree = &parsed.tree;
    match change {
        Change::Replace(json_span, json) => {
            let (node, span) =
                (tree.token_at(json_span.start)?, tree.origin(json_span.clone())?.span);
            let in_flow = tree.parent(&node).is_some_and(|parent| is_flow(parsed, &parent));
            let mut text = String::from(if span.is_empty() { " " } else { "" });
            with_json(json, |value| match value.as_str().filter(|_| node.role() == Role::Key) {
                Some(name) => text += &write::key(name, in_flow),
                None => {
                    let in_flow = in_flow || value.kind().is_container();
                    ValueWriter { indentation, in_flow, has_tab_stops: false }
                        .write(value, 0, &mut text);
                }
            });
            Some(vec![edit(span, text)])
        }
        Change::AddMembers(object, members) => {
            add_members(parsed, object, members, indentation).map(|it| vec![it])
        }
    }
}

fn add_members(
    parsed: &Parsed,
    object: &Node,
    members: &[(String, String)],
    indentation: Indentation,
) -> Option<Edit> {
    let span = parsed.tree.origin(parsed.tree.span(object))?.span;
    let writer =
        ValueWriter { indentation, in_flow: is_flow(parsed, object), has_tab_stops: false };
    let before = parsed.text.slice(
        parsed.line_at(span.start).start.max(span.start.saturating_sub(MAX_LINE_BYTES))..span.start,
    );
    let column = before.trim_start_matches('\u{FEFF}').chars().count();
    let written = members.iter().map(|(key, json)| {
        let mut text = write::key(key, writer.in_flow) + ":";
        with_json(json, |value| writer.write_after_colon(value, column, &mut text));
        text
    });
    if writer.in_flow {
        let first = if parsed.tree.len(object) > 0 { ", " } else { "" };
        let text = written.collect::<Vec<_>>().join(", ") + first;
        let at = span.start + 1 + usize::from(parsed.text.byte(span.start + 1) == Some(b' '));
        return Some(edit(at..at, text));
    } else if before.contains(['[', ',']) {
        // A pair in a flow sequence has no room for another key.
        return None;
    }
    let text: String = written.map(|member| format!("\n{:column$}{member}", "")).collect();
    let end = parsed.line_at(span.end).end;
    Some(edit(end..end, text.replace('\n', parsed.text.line_ending().unwrap_or("\n"))))
}

/// The title and the edit that fix a syntax error, if its cause is plain.
fn syntax_fix(
    parsed: &Parsed,
    SyntaxError { kind, span }: &SyntaxError,
    step: usize,
) -> Option<(&'static str, Edit)> {
    let line = Some(parsed.line_at(span.start))
        .filter(|line| line.len() <= MAX_LINE_BYTES && span.end <= line.end)?;
    let (before, written) =
        (parsed.text.slice(line.start..span.start), parsed.text.slice(span.clone()));
    let insert = |at: usize, text: &str| edit(span.start + at..span.start + at, text);
    let quote_from = |start: usize| {
        let rest = parsed.text.slice(start..line.end);
        let value = rest.split(" #").next().unwrap_or_default().trim_end();
        ("Put the value in quotes", edit(start..start + value.len(), write::quoted(value)))
    };
    Some(match *kind {
        ErrorKind::Tab if before.trim().is_empty() => (
            "Replace the tab with spaces",
            edit(span.clone(), written.replace('\t', &" ".repeat(step))),
        ),
        ErrorKind::Tab => ("Replace the tab with a space", edit(span.clone(), " ")),
        ErrorKind::Indentation { expected, .. } if before.trim().is_empty() => (
            "Indent like the entries beside it",
            edit(line.start..span.start, " ".repeat(expected as usize)),
        ),
        ErrorKind::MissingColon if !before.contains(['{', '[']) => {
            ("Add a colon", insert(written.find(' ').unwrap_or(written.len()), ":"))
        }
        ErrorKind::MissingSpaceAfterColon => ("Add a space", insert(written.find(':')? + 1, " ")),
        ErrorKind::MissingSpaceAfterDash => ("Add a space", insert(1, " ")),
        ErrorKind::CommentWithoutSpace => ("Add a space", insert(0, " ")),
        ErrorKind::MissingDash => ("Add a dash", insert(0, "- ")),
        ErrorKind::BadEscape => ("Escape the backslash", insert(0, "\\")),
        ErrorKind::UnclosedQuote if !written.contains(": ") && !written.ends_with(':') => {
            ("Add the closing quote", insert(written.len(), &written[..1]))
        }
        ErrorKind::ColonInValue => {
            let value = before.split_once(": ")?.1.trim_start();
            quote_from(span.start - value.len())
        }
        ErrorKind::ReservedStart | ErrorKind::EmptyName | ErrorKind::UnknownAlias
            if !before.contains(['{', '[']) =>
        {
            quote_from(span.start)
        }
        _ => return None,
    })
}

/// Adds the fixes for the syntax errors on the lines of `span`, and for an unused anchor there.
pub fn syntax_actions(
    parsed: &Parsed,
    span: Span,
    step: usize,
    cx: &Context,
    out: &mut Capped<Action>,
) -> Result<()> {
    let lines = parsed.line_at(span.start).start..=parsed.line_at(span.end).end;
    let errors = || parsed.lookup.errors().take(cx.limits.max_diagnostics);
    let action = |title: &str, fixes, edits| Action {
        title: title.into(),
        kind: Action::QUICK_FIX,
        fixes,
        edits: Some(edits),
    };
    let mut has_tab = false;
    for error in errors().filter(|error| lines.contains(&error.span.start)).take(MAX_FIXES) {
        has_tab |= error.kind == ErrorKind::Tab;
        if let Some((title, edit)) = syntax_fix(parsed, &error, step) {
            out.push(action(title, Some(describe(parsed, error)), vec![edit]));
        }
    }
    let tabs = errors().take_while(|_| has_tab).filter(|error| error.kind == ErrorKind::Tab);
    let all: Vec<Edit> =
        tabs.filter_map(|error| Some(syntax_fix(parsed, &error, step)?.1)).collect();
    if all.len() > 1 {
        out.push(action("Replace all tabs with spaces", None, all));
    }
    let anchor =
        parsed.lookup.name_at(span.start).filter(|name| parsed.text.byte(name.start) == Some(b'&'));
    if let Some(anchor) = anchor {
        let mut is_used = false;
        parsed.lookup.aliases(&anchor, &cx.cancel, |_| {
            is_used = true;
            false
        })?;
        let is_space = |at: usize| usize::from(parsed.text.byte(at) == Some(b' '));
        let removed = match is_space(anchor.end) {
            0 => anchor.start - anchor.start.checked_sub(1).map_or(0, is_space)..anchor.end,
            _ => anchor.start..anchor.end + 1,
        };
        out.extend(
            (!is_used).then(|| action("Remove the unused anchor", None, vec![edit(removed, "")])),
        );
    }
    Ok(())
}
