//! Quick fixes: respelling a key or a value, and adding the keys that an object lacks.

use super::wording::{list, quoted};
use super::{Finding, Fix, Strictness, search_room, tidy};
use crate::json::syntax::{Role, Type};
use crate::json::tree::{Node, Tree};
use crate::lang::{Action, Context, Result};
use crate::limits::Capped;
use crate::schema::rules::Types;
use crate::schema::{Effort, Schema, Schemas};
use crate::text::{Edit, Span, Text, clip};

const MAX_FIXES: usize = 32;
const TITLE_CHARS: usize = 80;
/// A longer default is left for the user to write.
const MAX_PLACEHOLDER_BYTES: usize = 256;
const MAX_INDENT_BYTES: usize = 4096;

impl Schemas {
    /// Lists the fixes for what is found at `span`.
    pub(crate) fn fixes(
        &self,
        tree: &Tree<'_>,
        span: Span,
        strictness: Strictness,
        cx: &Context,
        out: &mut Capped<Action>,
    ) -> Result<()> {
        let Some(severity) = strictness.faults else { return Ok(()) };
        let room = search_room(cx.limits.max_diagnostics);
        let mut found = self.check(tree, strictness.asserts_formats, room, cx)?.found;
        found.retain(|one| one.span.start <= span.end && span.start <= one.span.end);
        tidy(&mut found);
        found.retain(|one| one.note.fix.is_some());
        let effort = Effort::new(cx);
        for here in found.chunk_by(|a, b| a.span == b.span).take(MAX_FIXES) {
            let respelt = here.iter().filter_map(|one| Some((one, respell(one, tree.text)?)));
            for (finding, (title, edits)) in respelt.chain(self.add_keys(tree, here, &effort)?) {
                let fixes = Some(finding.diagnostic(severity));
                out.push(Action { title, kind: Action::QUICK_FIX, fixes, edits: Some(edits) });
            }
        }
        Ok(())
    }

    /// One fix for all the keys that some findings on one object call for.
    fn add_keys<'f>(
        &self,
        tree: &Tree<'_>,
        found: &'f [Finding],
        effort: &Effort<'_>,
    ) -> Result<Option<(&'f Finding, Change)>> {
        let (mut keys, mut first) = (Vec::new(), None);
        for finding in found {
            if let Some(Fix::Add { key, offset }) = &finding.note.fix
                && !keys.contains(&&**key)
            {
                keys.push(key);
                first.get_or_insert((finding, finding.span.start + offset));
            }
        }
        let Some((finding, start)) = first else { return Ok(None) };
        let path = tree.path(start);
        let Some(object) =
            path.last().map(|item| &item.value).filter(|one| one.kind() == Type::Object)
        else {
            return Ok(None);
        };
        let schemas = self.at(tree, &path, None, effort)?;
        let member = |key: &&str| {
            let outer = schemas.iter().take_while(|_| effort.pay(1));
            let own = outer.flat_map(|schema| schema.for_key(key, effort));
            (serde_json::Value::from(*key).to_string(), placeholder(effort.expand(own)))
        };
        let names = list(&keys.iter().map(|key| quoted(key)).collect::<Vec<_>>(), "and");
        let title = format!("Add {}", clip(&names, TITLE_CHARS));
        let edits = append(tree, object, keys.iter().map(member).collect());
        Ok(edits.map(|edits| (finding, (title, edits))))
    }
}

/// A title and its edits.
type Change = (String, Vec<Edit>);

fn respell(finding: &Finding, text: &Text) -> Option<Change> {
    let json = match finding.note.fix.as_ref()? {
        Fix::Key { meant, .. } => serde_json::Value::from(&**meant).to_string(),
        Fix::Value(json) => json.to_string(),
        Fix::Add { .. } => return None,
    };
    let (span, title) = (finding.span.clone(), format!("Change to {}", clip(&json, TITLE_CHARS)));
    text.first_replaced(span.clone()).is_none().then(|| (title, vec![Edit { span, text: json }]))
}

/// A value to start from, for a key with these schemas.
fn placeholder(schemas: Vec<Schema<'_>>) -> String {
    let given = |schema: &Schema<'_>| {
        let value =
            schema.get("const").or(schema.get("default")).or_else(|| schema.get("enum")?.item(0));
        Some(value?.to_json(MAX_PLACEHOLDER_BYTES))
            .filter(|json| json.len() < MAX_PLACEHOLDER_BYTES)
    };
    schemas.iter().find_map(given).unwrap_or_else(|| {
        let types =
            schemas.iter().map(|one| one.rule().possible).find(|&types| types != Types::ALL);
        let empty = ["{}", "[]", "\"\"", "0", "0", "false"];
        types
            .and_then(|types| empty.get(types.0.trailing_zeros() as usize))
            .unwrap_or(&"null")
            .to_string()
    })
}

/// The indentation before `offset`, if nothing else is before it on its line.
fn indentation(text: &Text, offset: usize) -> Option<String> {
    let start = text.line(text.line_of(offset)).start;
    let before = text.slice(start..offset.min(start + MAX_INDENT_BYTES));
    (start + before.len() == offset && before.trim_matches([' ', '\t']).is_empty())
        .then(|| before.into())
}

/// The edits that put members at an object's end, laid out as its others are.
fn append(tree: &Tree<'_>, object: &Node, members: Vec<(String, String)>) -> Option<Vec<Edit>> {
    let (text, close) = (tree.text, tree.last(object));
    let close_start = close.token_span().start;
    let last =
        tree.token_at(close_start.checked_sub(1)?).filter(|_| !close.token_span().is_empty())?;
    let item = tree.item_of(&last).filter(|_| last.depth() > object.depth());
    let indent = match &item {
        Some(item) => indentation(text, item.first().token_span().start),
        None => None,
    };
    let indent = indent.or_else(|| {
        let outer = indentation(text, close_start)?;
        Some(format!("{outer}{}", if outer.starts_with('\t') { "\t" } else { "  " }))
    });
    let is_tight = indent.is_none()
        && item
            .as_ref()
            .is_some_and(|item| text.byte(item.value.token_span().start - 1) == Some(b':'));
    let space = if is_tight { "" } else { " " };
    let gap = indent
        .as_ref()
        .map_or(space.into(), |indent| format!("{}{indent}", text.line_ending().unwrap_or("\n")));
    let members: Vec<_> =
        members.iter().map(|(key, value)| format!("{key}:{space}{value}")).collect();
    let lead = if item.is_none() && indent.is_none() { "" } else { &gap };
    let added = format!("{lead}{}", members.join(&format!(",{gap}")));
    let insert = |at: usize, text: String| Edit { span: at..at, text };

    // New members go after any comments, and the comma that they need goes before those.
    let end = last.token_span().end;
    let Some(value_end) = item.map(|item| tree.span(&item.value).end) else {
        return Some(vec![insert(end, added)]);
    };
    let mut token = last;
    while token.role().is_comment() {
        token = tree.token_at(token.token_span().start.checked_sub(1)?)?;
    }
    Some(match token.role() {
        Role::Comma => vec![insert(end, added + ",")],
        _ if end == value_end => vec![insert(end, format!(",{added}"))],
        _ => vec![insert(value_end, ",".into()), insert(end, added)],
    })
}
