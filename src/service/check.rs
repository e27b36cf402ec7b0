//! Checking a file as it was saved: a language's diagnostics, and what only its bytes show.

use super::encoding::{lone_returns, undecodable};
use super::registry::Service;
use crate::assist::find_schemas;
use crate::gwdk::CONFIG_FILE;
use crate::lang::{
    Context, Diagnostic, DiagnosticCode, Document, Event, Language, Result, Severity,
};
use crate::limits::Capped;
use crate::schema::{self, SchemaChoice, SchemaSource};
use crate::text::Uri;
use crate::workspace::gwdk::project_of;
use crate::workspace::source::Charset;

pub struct CheckReport {
    /// In the document's order.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether there were more than the limit lets through.
    pub is_truncated: bool,
    pub coverage: Coverage,
}

/// How much of a document could be checked.
#[derive(Clone)]
pub enum Coverage {
    Full,
    SyntaxOnly,
    /// The catalog might have given it a schema, and did not load for this reason.
    Unknown(String),
}

impl Service {
    /// Checks a document that was read in `charset`. It fails only if the work is cancelled.
    pub(crate) fn check(
        &self,
        doc: &Document,
        charset: Charset,
        schema: SchemaChoice<'_>,
        cx: &Context,
    ) -> Result<CheckReport> {
        let text = &doc.text;
        let most = cx.limits.max_diagnostics.max(1);
        let mut found = Capped::new(most);
        let coverage = self.diagnose(doc, schema, cx, &mut found)?;
        let is_truncated = found.is_cut();
        let mut diagnostics = found.into_vec();
        // An editor needs a warning to strike a deprecated key through, but it fails no check.
        diagnostics
            .iter_mut()
            .filter(|it| it.is_deprecated)
            .for_each(|it| it.severity = Severity::Hint);
        if text.first_replaced(0..text.len()).is_some() {
            // An error that starts with undecodable bytes only follows from them.
            diagnostics
                .retain(|it| text.first_replaced(it.span.start..it.span.start + 1).is_none());
            diagnostics.extend(undecodable(text, charset).take(most.saturating_add(1)));
            diagnostics.sort_by_key(|it| it.span.start);
        } else if self.data_language(doc).is_none()
            && diagnostics.iter().any(|it| it.severity == Severity::Error)
            && let Some(cause) = lone_returns(text)
        {
            return Ok(CheckReport { diagnostics: vec![cause], is_truncated: false, coverage });
        }
        Ok(CheckReport { diagnostics, is_truncated, coverage })
    }

    fn diagnose(
        &self,
        doc: &Document,
        schema: SchemaChoice<'_>,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<Coverage> {
        let Some(language) = self.data_language(doc) else {
            let _one_at_a_time = self.project.lock();
            if let Some(folder) = self.root.folder().filter(|_| self.rescans) {
                self.gwdk
                    .notice(Event::FilesChanged(&[Uri::from_file_path(&folder.join(CONFIG_FILE))]));
            }
            return self.gwdk.diagnostics(doc, cx, out).map(|()| Coverage::Full);
        };
        if language.is_template(doc) {
            return Ok(Coverage::SyntaxOnly);
        }
        let parsed = language.format.parse(doc, cx)?;
        let tree = parsed.tree();
        // An editor leaves a new, empty file alone. But output that never came must not pass a schema.
        if schema != SchemaChoice::Automatic && !tree.has_records() && tree.roots() == 0 {
            out.push(Diagnostic::named(
                0..0,
                Severity::Error,
                "empty_document",
                "Expected a value to check, but the file has none.",
            ));
        }
        let schemas =
            find_schemas(&*parsed, schema, |choice| self.loader.schemas(doc, choice, cx))?;
        language.check(doc, &*parsed, schemas.as_deref(), cx, out)?;
        Ok(match schemas {
            Some(_) => Coverage::Full,
            None => self
                .loader
                .catalog_failure()
                .map_or(Coverage::SyntaxOnly, |it| Coverage::Unknown(it.message)),
        })
    }

    /// A note for a document that belongs in a project, if it is in none within the root.
    pub(crate) fn missing_project(&self, doc: &Document) -> Option<String> {
        let path = doc.uri.to_file_path().unwrap_or_default();
        let has_project =
            || path.parent().and_then(|folder| project_of(folder, &self.root)).is_some();
        (self.data_language(doc).is_none() && !has_project()).then(|| {
            format!("No {CONFIG_FILE} is around it within the root, so it was checked without its project.")
        })
    }
}

/// Whether a diagnostic says that a limit or a schema kept something from being checked.
pub fn is_skip(code: DiagnosticCode) -> bool {
    matches!(code, DiagnosticCode::Name(DiagnosticCode::TOO_DEEP | DiagnosticCode::LIMIT))
        || schema::is_unchecked(code)
}

/// A severity as reports name it.
pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Information => "info",
        Severity::Hint => "hint",
    }
}

/// A code as reports name it.
pub fn code_name(code: DiagnosticCode) -> String {
    match code {
        DiagnosticCode::Number(number) => number.to_string(),
        DiagnosticCode::Name(name) => name.into(),
    }
}
