//! The user's `json.*` settings. One that is absent or malformed has its default.

use serde_json::Value;

use super::dialect::Dialect;
use crate::lang::Severity;

#[derive(Debug, PartialEq, Eq)]
pub struct Settings {
    pub validates: bool,
    pub formats: bool,
    pub keeps_lines: bool,
    pub line_width: Option<usize>,
    /// The user's severities, which beat the dialect's. The inner `None` means "ignore".
    comments: Option<Option<Severity>>,
    trailing_commas: Option<Option<Severity>>,
}

/// How much the liberties that some readers allow matter in a document, if at all.
#[derive(Clone, Copy, Debug)]
pub struct Leniency {
    pub comments: Option<Severity>,
    pub trailing_commas: Option<Severity>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings::read(&Value::Null)
    }
}

impl Settings {
    pub fn read(all: &Value) -> Self {
        let json = &all["json"];
        let severity = |name: &str| match json["validate"][name].as_str()? {
            "error" => Some(Some(Severity::Error)),
            "warning" => Some(Some(Severity::Warning)),
            "ignore" => Some(None),
            _ => None,
        };
        Settings {
            validates: json["validate"]["enable"] != false,
            formats: json["format"]["enable"] != false,
            keeps_lines: json["keepLines"]["enable"] == true,
            line_width: all["plimsoll"]["format"]["lineWidth"]
                .as_u64()
                .and_then(|width| width.try_into().ok())
                .filter(|&width| width > 0),
            comments: severity("comments"),
            trailing_commas: severity("trailingCommas"),
        }
    }

    pub fn leniency(&self, dialect: Dialect) -> Leniency {
        let (comments, trailing_commas) = match dialect {
            Dialect::Json | Dialect::Lines => (Some(Severity::Error), Some(Severity::Error)),
            Dialect::Jsonc => (None, Some(Severity::Warning)),
            Dialect::Lenient => (None, None),
        };
        Leniency {
            comments: self.comments.unwrap_or(comments),
            trailing_commas: self.trailing_commas.unwrap_or(trailing_commas),
        }
    }
}
