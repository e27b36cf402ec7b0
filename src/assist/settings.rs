//! The settings for checking against schemas that all formats share.

use serde_json::Value;

use crate::lang::Severity;

/// How the user wants documents checked against schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValidationSettings {
    /// The severity of a violation, or `None` if violations are ignored.
    pub violations: Option<Severity>,
    /// The severity of a schema that fails to load, or `None` if that is ignored.
    pub loading: Option<Severity>,
    /// Whether `format` is checked. By default the schema's draft decides.
    pub asserts_formats: Option<bool>,
}

impl ValidationSettings {
    /// Reads the settings that do not depend on the format. `all` is the user's whole
    /// configuration.
    pub fn read(all: &Value) -> Self {
        let asserts_formats = all["plimsoll"]["validate"]["formats"].as_bool();
        let usual = Some(Severity::Warning);
        ValidationSettings { violations: usual, loading: usual, asserts_formats }
    }
}
