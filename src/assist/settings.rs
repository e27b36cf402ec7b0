//! The settings for checking against schemas that all formats share.

use serde_json::Value;

use crate::lang::Severity;

/// How the user wants documents checked against schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValidationSettings {
    /// The severity of a violation, unless those are ignored.
    pub violations: Option<Severity>,
    /// The same for a schema that does not load.
    pub loading: Option<Severity>,
    /// Whether `format` is checked. By default the schema's draft decides.
    pub asserts_formats: Option<bool>,
}

impl ValidationSettings {
    /// Reads what does not depend on the format from all of the user's settings.
    pub fn read(all: &Value) -> Self {
        let asserts_formats = all["plimsoll"]["validate"]["formats"].as_bool();
        let usual = Some(Severity::Warning);
        ValidationSettings { violations: usual, loading: usual, asserts_formats }
    }
}
