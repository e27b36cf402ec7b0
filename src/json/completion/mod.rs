//! JSON's part in completion: finding what belongs at the cursor, and writing a suggestion there.

mod cursor;
mod insert;

use self::cursor::Surroundings;
pub use self::insert::Insert;
use self::insert::quoted;
use crate::assist::{Cursor, Suggestion, Template, Writer};
use crate::lang::{Completion, CompletionKind};
use crate::text::Edit;
use crate::values::{Tree, Type};

pub fn cursor(tree: &Tree, offset: usize) -> Option<(Cursor, Writer<'_>)> {
    let (cursor, around) = Surroundings::at(tree, offset)?;
    Some((cursor, Box::new(move |suggestion| write(suggestion, &around, tree.has_records()))))
}

fn value(template: Template<'_>) -> Option<Insert> {
    let insert = Insert::default();
    Some(match template {
        Template::Literal(json) => insert.text(json),
        Template::Placeholder(json) => insert.selected(&json),
        Template::Empty(Type::Object) => insert.snippet("{$1}"),
        Template::Empty(_) => insert.snippet("[$1]"),
        Template::Snippet(entry) => insert.default_snippet(entry)?,
        Template::Choice => insert.choice(),
    })
}

/// Builds the completion that inserts a suggestion. `is_one_line` is set for JSON Lines, where a
/// line break would end the record.
fn write(
    suggestion: Suggestion<'_>,
    around: &Surroundings,
    is_one_line: bool,
) -> Option<Completion> {
    let Surroundings { span, comma_at, is_quoted, .. } = around;
    let mut item = Completion::new("", CompletionKind::Value, span.clone());
    item.also =
        comma_at.filter(|&at| at < span.start).map(|at| Edit { span: at..at, text: ",".into() });
    // Editors match what is typed, with its quote if it has one, against the filter text.
    let insert = match suggestion {
        Suggestion::Key(name, template) => {
            item.kind = CompletionKind::Property;
            item.filter_text = Some(if *is_quoted { quoted(name) } else { name.into() });
            if let Some(next) = around.next_key.as_ref().filter(|next| next.content() == name) {
                return Some(Completion {
                    span: next.token_span(),
                    text: Some(quoted(name)),
                    ..item
                });
            }
            let key = Insert::default().text(&quoted(name));
            if around.has_colon {
                key
            } else {
                key.text(": ").then(value(template).or_else(|| value(Template::Choice))?)
            }
        }
        Suggestion::Value(template) => {
            match template {
                Template::Snippet(_) => item.kind = CompletionKind::Snippet,
                Template::Literal(json) if !is_quoted => {
                    item.filter_text =
                        json.strip_prefix('"').map(|bare| bare.trim_end_matches('"').into());
                }
                _ => {}
            }
            value(template)?
        }
    };
    let comma = |is_needed: bool| if is_needed { "," } else { "" };
    // Editors do not accept a second edit at the same position as the main one, so a comma that
    // belongs there becomes part of the inserted text.
    let start = Insert::default().text(comma(*comma_at == Some(span.start)));
    let insert = start.then(insert).text(comma(around.needs_comma));
    let Insert { plain, snippet, suggests_next } =
        if is_one_line { insert.on_one_line() } else { insert };
    Some(Completion { text: Some(plain), snippet, suggests_next, ..item })
}
