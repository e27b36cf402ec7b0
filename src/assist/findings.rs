//! Maps the evaluator's findings to their positions in the user's text.

use foldhash::HashSet;

use crate::lang::{Diagnostic, Severity};
use crate::schema::{Finding, Fix};
use crate::text::Span;
use crate::values::{Origin, Tree};

/// For a longer scalar, the fix is not rewritten to use the source's spelling.
const MAX_RESPELT_BYTES: usize = 1024;

pub struct Located {
    /// Its span is in the tree's text.
    pub finding: Finding,
    pub origin: Origin,
}

impl Located {
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let used = |alias: Span| (alias, "The value is checked as it is used here.".into());
        Diagnostic {
            span: self.origin.span.clone(),
            related: self.origin.alias.clone().map(used),
            ..self.finding.diagnostic(severity)
        }
    }
}

/// Maps findings to the user's text. A finding in a value that several aliases copy is reported
/// once, where the value is written.
pub fn locate(tree: &Tree, found: Vec<Finding>) -> Vec<Located> {
    let locate = |finding: Finding| {
        let origin = tree.origin(finding.span.clone())?;
        Some(Located { finding: with_source_spelling(tree, finding, &origin.span), origin })
    };
    let mut all: Vec<Located> = found.into_iter().filter_map(locate).collect();
    if all.iter().any(|located| located.origin.alias.is_some()) {
        let mut seen = HashSet::default();
        all.sort_by_key(|located| located.origin.alias.is_some());
        all.retain(|located| {
            seen.insert((located.origin.span.clone(), located.diagnostic(Severity::Error).message))
        });
    }
    all
}

/// In a format where strings need no quotes, a number or a boolean may be a string that only lacks
/// them. The fix must then quote the text as the user wrote it: `0644`, not `420`.
fn with_source_spelling(tree: &Tree, finding: Finding, source: &Span) -> Finding {
    let quotes_it = |json: &str| {
        let inner = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inner.is_some_and(|inner| {
            inner.len() == finding.span.len() && tree.text.slice(finding.span.clone()) == inner
        })
    };
    let lacks_quotes = match &finding.explanation.fix {
        Some(Fix::Value(json)) => quotes_it(json),
        _ => finding.explanation.would_fit_as_string,
    };
    if !lacks_quotes || !tree.is_translated() || source.len() > MAX_RESPELT_BYTES {
        return finding;
    }
    let fix =
        Fix::Value(serde_json::Value::from(tree.source().slice(source.clone())).to_string().into());
    Finding { explanation: finding.explanation.with_fix(fix).into(), ..finding }
}
