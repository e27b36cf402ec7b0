//! `check`: the editor's diagnostics, a page at a time.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::{Reply, ToolCall, ToolError, more};
use super::inputs::{GivenSchema, Source};
use super::spec::Tool;
use crate::lang::{Diagnostic, Document, Severity};
use crate::service::{CheckReport, Coverage, SchemaChoice, code_name, is_skip, severity_name};
use crate::text::Encoding;

const USUAL_PROBLEMS: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub struct Check {
    #[serde(flatten)]
    source: Source,
    /// A JSON Schema to use in the place of any that would be found: its path, its URL, or its JSON text.
    schema: Option<GivenSchema>,
    /// How many diagnostics to pass over.
    offset: Option<usize>,
    /// The most diagnostics to give. Default: 50.
    limit: Option<NonZeroUsize>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Whether all of it was checked, and it has no error or warning.
    ok: bool,
    /// False if a limit, or a schema that did not load, kept something from being checked.
    complete: bool,
    /// How many diagnostics there are on all pages.
    total: usize,
    /// How many of those are errors.
    errors: usize,
    /// How many are warnings, as a violation of the schema is.
    warnings: usize,
    /// The JSON Schemas that it has. With none, only the syntax is checked.
    schemas: Vec<String>,
    /// This page's diagnostics, in the file's order.
    diagnostics: Vec<Problem>,
    /// The offset of the next page. Absent on the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    end_line: usize,
    end_column: usize,
    /// error, warning, info or hint.
    severity: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    pub message: String,
    /// The JSON Pointer of the value that it is in, for `read` or `describe`, unless that is very long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<String>,
    /// Another place that bears on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    related: Option<String>,
}

impl Problem {
    pub fn new(doc: &Document, found: &Diagnostic, pointer: Option<String>) -> Problem {
        let place = |offset| {
            let position = doc.text.position(offset, Encoding::Utf32);
            (position.line + 1, position.column + 1)
        };
        let ((line, column), (end_line, end_column)) =
            (place(found.span.start), place(found.span.end));
        let related = found.related.as_ref().filter(|it| it.0.start != found.span.start);
        Problem {
            line,
            column,
            end_line,
            end_column,
            severity: severity_name(found.severity),
            code: found.code.map(code_name),
            message: found.message.clone(),
            pointer,
            related: related.map(|(span, message)| {
                let (line, column) = place(span.start);
                format!("Line {line}, column {column}: {message}")
            }),
        }
    }
}

impl Tool for Check {
    const NAME: &str = "check";
    const TITLE: &str = "Check a file";
    const ABOUT: &str = "\
        Find the syntax errors and JSON Schema violations in a JSON, JSON Lines, YAML or TOML file, or the \
        errors in a .gwdk file, as an editor would. The schema is found from `$schema`, the project's \
        settings, or the file's name (package.json, tsconfig.json and hundreds more). Call it after \
        you edit a file, or with `text` and `filename` before you write one.";
    type Output = Report;

    fn run(self, call: &ToolCall<'_>) -> Result<Reply, ToolError> {
        let (service, cx) = (&call.tools.service, &call.cx);
        let file = call.source(&self.source)?;
        let doc = &file.doc;
        let schema = call.schema_argument(self.schema)?;
        let values = service.values(doc, cx)?;
        // A schema that the caller gave must load.
        if schema.choice() != SchemaChoice::Automatic {
            let refusal = || {
                ToolError(format!(
                    "`schema` is for JSON, YAML and TOML. A .{} file has none.",
                    doc.file_type.id()
                ))
            };
            values.as_ref().ok_or_else(refusal)?.schemas(schema.choice())?;
        }
        let CheckReport { diagnostics: found, is_truncated: is_cut, coverage } =
            service.check(doc, file.charset, schema.choice(), cx)?;
        let schemas = values
            .as_ref()
            .map(|values| call.schema_names(values, schema.choice()))
            .transpose()?
            .unwrap_or_default();
        let has_skips = found.iter().any(|it| it.code.is_some_and(is_skip));
        let count = |severity| found.iter().filter(|it| it.severity == severity).count();
        let (total, errors, warnings) =
            (found.len(), count(Severity::Error), count(Severity::Warning));
        let complete = !is_cut && !has_skips && !matches!(coverage, Coverage::Unknown(_));
        let ok = complete && errors + warnings == 0;
        let coverage = match coverage {
            Coverage::Unknown(reason) => Some(reason),
            Coverage::SyntaxOnly => {
                Some("No schema applies, so only the syntax was checked.".into())
            }
            Coverage::Full => service.missing_project(doc),
        };
        let cut = is_cut.then(|| {
            format!("Checking stopped at {total} diagnostics (--max-diagnostics): fix those, then check again.")
        });

        call.paged((self.offset, self.limit), |page_request| {
            let wanted =
                found.iter().skip(page_request.offset).take_while(|_| cx.cancel.check().is_ok());
            let locate = |it: &Diagnostic| {
                Problem::new(
                    doc,
                    it,
                    values.as_ref().and_then(|values| values.pointer_at(it.span.start)),
                )
            };
            let diagnostics = page_request.fill(USUAL_PROBLEMS, wanted.map(locate));
            let (next_offset, schemas) =
                (page_request.next(diagnostics.len(), total), schemas.clone());
            let report =
                Report { ok, complete, total, errors, warnings, schemas, diagnostics, next_offset };
            call.reply(report, &[more("diagnostics", next_offset), cut.clone(), coverage.clone()])
        })
    }
}
