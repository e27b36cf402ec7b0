//! The user's `json.*` settings. One that is absent or malformed has its default.

use serde_json::Value;

use crate::assist::ValidationSettings;
use crate::lang::{FileType, Severity};
use crate::schema::Schemas;

#[derive(Debug, PartialEq, Eq)]
pub struct Settings {
    pub validates: bool,
    pub formats: bool,
    pub keeps_lines: bool,
    pub line_width: Option<usize>,
    pub max_symbols: Option<usize>,
    pub max_folds: ByDialect,
    pub max_colors: ByDialect,
    pub validation: ValidationSettings,
    /// The severities that the user set, which override the dialect's. The inner `None` means
    /// "ignore".
    comments: Option<Option<Severity>>,
    trailing_commas: Option<Option<Severity>>,
}

/// The severities of comments and trailing commas in a document. `None` means that they are
/// allowed.
#[derive(Clone, Copy, Debug)]
pub struct Leniency {
    pub comments: Option<Severity>,
    pub trailing_commas: Option<Severity>,
}

/// A limit that the user sets separately for JSON and for JSONC.
#[derive(Debug, PartialEq, Eq)]
pub struct ByDialect([Option<usize>; 2]);

impl ByDialect {
    fn read(json: &Value, name: &str) -> Self {
        ByDialect(["json", "jsonc"].map(|dialect| positive(&json[format!("{dialect}{name}")])))
    }

    pub fn of(&self, dialect: FileType) -> Option<usize> {
        self.0[usize::from(matches!(dialect, FileType::Jsonc | FileType::LenientJson))]
    }
}

fn positive(value: &Value) -> Option<usize> {
    value.as_u64().and_then(|number| number.try_into().ok()).filter(|&number| number > 0)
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
        let usual = ValidationSettings::read(all);
        Settings {
            validates: json["validate"]["enable"] != false,
            formats: json["format"]["enable"] != false,
            keeps_lines: json["keepLines"]["enable"] == true,
            line_width: positive(&all["plimsoll"]["format"]["lineWidth"]),
            max_symbols: positive(&json["resultLimit"]),
            max_folds: ByDialect::read(json, "FoldingLimit"),
            max_colors: ByDialect::read(json, "ColorDecoratorLimit"),
            validation: ValidationSettings {
                violations: severity("schemaValidation").unwrap_or(usual.violations),
                loading: severity("schemaRequest").unwrap_or(usual.loading),
                ..usual
            },
            comments: severity("comments"),
            trailing_commas: severity("trailingCommas"),
        }
    }

    pub fn leniency(&self, dialect: FileType, schemas: Option<&Schemas>) -> Leniency {
        let (comments, trailing_commas) = match dialect {
            FileType::Jsonc => (None, Some(Severity::Warning)),
            FileType::LenientJson => (None, None),
            _ => (Some(Severity::Error), Some(Severity::Error)),
        };
        // A schema describes the program that reads the file, so what it allows is never reported.
        let severity = |keyword, chosen: Option<_>, usual| match schemas
            .and_then(|schemas| schemas.allows(keyword))
        {
            Some(true) => None,
            Some(false) => chosen.unwrap_or(Some(Severity::Error)),
            None => chosen.unwrap_or(usual),
        };
        Leniency {
            comments: severity("allowComments", self.comments, comments),
            trailing_commas: severity("allowTrailingCommas", self.trailing_commas, trailing_commas),
        }
    }
}
