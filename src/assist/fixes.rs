//! Quick fixes for violations: respelling a key or a value, and adding the keys that an object lacks.

use super::findings::{Located, locate};
use super::settings::ValidationSettings;
use crate::lang::{Context, Diagnostic, Result};
use crate::schema::{Fix, LookupBudget, Schema, Schemas, Types, list, quoted};
use crate::text::{Span, clip};
use crate::values::{Node, Tree, Type};

const MAX_FIXES: usize = 32;
const TITLE_CHARS: usize = 80;
/// A longer default is left for the user to write.
const MAX_PLACEHOLDER_BYTES: usize = 256;

/// What a quick fix changes. The format turns it into edits.
pub enum Change {
    /// Replaces a value with another value, or a key with a string.
    Replace(Span, String),
    /// Adds keys, each with a value, at the end of an object.
    AddMembers(Node, Vec<(String, String)>),
}

/// The fixes for the diagnostics that `is_wanted` selects. Each is the diagnostic, a title and a
/// change.
pub fn fixes(
    tree: &Tree,
    schemas: &Schemas,
    is_wanted: impl Fn(&Diagnostic) -> bool,
    settings: ValidationSettings,
    cx: &Context,
) -> Result<Vec<(Diagnostic, String, Change)>> {
    let Some(severity) = settings.violations else { return Ok(Vec::new()) };
    let mut found =
        schemas.check(tree, settings.asserts_formats, cx.limits.max_diagnostics, cx)?.found;
    found.retain(|one| one.explanation.fix.is_some() || one.explanation.would_fit_as_string);
    let mut found = locate(tree, found);
    found.retain(|one| is_wanted(&one.diagnostic(severity)));
    let budget = LookupBudget::new(cx);
    let mut fixes = Vec::new();
    for here in found.chunk_by(|a, b| a.finding.span == b.finding.span).take(MAX_FIXES) {
        let with_source_spelling = here.iter().filter_map(|finding| respell(tree, finding));
        for (finding, title, change) in
            with_source_spelling.chain(add_keys(tree, schemas, here, &budget)?)
        {
            fixes.push((finding.diagnostic(severity), title, change));
        }
    }
    Ok(fixes)
}

fn respell<'f>(tree: &Tree, located: &'f Located) -> Option<(&'f Located, String, Change)> {
    let Located { finding, origin } = located;
    let value = match finding.explanation.fix.as_ref()? {
        Fix::Key { meant, .. } => serde_json::Value::from(&**meant).to_string(),
        Fix::Value(value) => value.to_string(),
        Fix::Add { .. } => return None,
    };
    let title = format!("Change to {}", clip(&value, TITLE_CHARS));
    let is_readable = tree.source().first_replaced(origin.span.clone()).is_none();
    is_readable.then(|| (located, title, Change::Replace(finding.span.clone(), value)))
}

/// A single fix that adds all the keys which these findings report as missing from one object.
fn add_keys<'f>(
    tree: &Tree,
    schemas: &Schemas,
    found: &'f [Located],
    budget: &LookupBudget<'_>,
) -> Result<Option<(&'f Located, String, Change)>> {
    let mut keys = Vec::new();
    let mut first = None;
    for located @ Located { finding, .. } in found {
        if let Some(Fix::Add { key, offset }) = &finding.explanation.fix
            && !keys.contains(&&**key)
        {
            keys.push(key);
            first.get_or_insert((located, finding.span.start + offset));
        }
    }
    let Some((finding, start)) = first else { return Ok(None) };
    let path = tree.path(start);
    let Some(object) = path.last().filter(|item| item.value.kind() == Type::Object) else {
        return Ok(None);
    };
    let outer = schemas.at(tree, &path, None, budget)?;
    let member = |key: &&str| {
        let own = outer
            .iter()
            .take_while(|_| !budget.is_spent())
            .flat_map(|schema| schema.for_key(key, budget));
        (key.to_string(), placeholder(budget.expand(own)))
    };
    let names = list(&keys.iter().map(|key| quoted(key)).collect::<Vec<_>>(), "and");
    let change = Change::AddMembers(object.value.clone(), keys.iter().map(member).collect());
    Ok(Some((finding, format!("Add {}", clip(&names, TITLE_CHARS)), change)))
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
            schemas.iter().map(|one| one.possible_types()).find(|&types| types != Types::ALL);
        let empty = ["{}", "[]", "\"\"", "0", "0", "false"];
        types
            .and_then(|types| empty.get(types.0.trailing_zeros() as usize))
            .unwrap_or(&"null")
            .to_string()
    })
}
