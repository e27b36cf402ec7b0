//! The drafts, their vocabularies, and their built-in meta-schemas.

use referencing::meta;

use crate::text::Uri;
use crate::values::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    Four,
    Six,
    Seven,
    /// OpenAPI 3.0 and Swagger 2: draft 7 with `nullable`.
    OpenApi,
    /// Used when no known draft is declared: draft 7 plus the keywords of later drafts.
    Lenient,
    Of2019,
    Of2020,
}

/// The path of a URL at json-schema.org, with either HTTP scheme and without a trailing `#` or `/`.
fn official_path(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://"))?;
    Some(rest.strip_prefix("json-schema.org/")?.trim_end_matches(['#', '/']))
}

impl Draft {
    pub const COUNT: usize = Draft::Of2020 as usize + 1;

    /// The draft that a `$schema` URL names, or `None` for a custom meta-schema.
    pub fn named(url: &str) -> Option<Draft> {
        Some(match official_path(url)?.rsplit_once('/').map_or("", |(folder, _)| folder) {
            "draft-03" | "draft-04" | "draft-05" => Draft::Four,
            "draft-06" => Draft::Six,
            "draft-07" => Draft::Seven,
            "draft/2019-09" => Draft::Of2019,
            "draft/2020-12" => Draft::Of2020,
            _ => Draft::Lenient,
        })
    }

    /// The draft of the schemas inside a file, if it is an OpenAPI description.
    pub fn of_openapi(root: Value<'_>) -> Option<Draft> {
        root.get("info")?;
        let version = root.get("openapi").or_else(|| root.get("swagger"))?;
        let version = version.as_str().or_else(|| version.as_number())?;
        let is_older = version.starts_with("3.0") || version.starts_with("2.");
        let named = root.get("jsonSchemaDialect").and_then(Value::as_str).and_then(Draft::named);
        Some(if is_older { Draft::OpenApi } else { named.unwrap_or(Draft::Of2020) })
    }

    /// Whether the schema has a `$ref` that, in this draft, causes its other keywords to be
    /// ignored.
    pub fn hides_siblings(self, schema: Value<'_>) -> bool {
        let has = |key| schema.get(key).is_some();
        self <= Draft::Lenient
            && schema.get("$ref").and_then(Value::as_str).is_some()
            && !(self == Draft::Lenient
                && (has("unevaluatedProperties") || has("unevaluatedItems")))
    }
}

impl Value<'_> {
    /// Whether the value can be a schema, that is, whether it is an object or a boolean.
    pub(super) fn is_schema(self) -> bool {
        matches!(self.kind(), Type::Object | Type::True | Type::False)
    }
}

/// Which groups of keywords apply in a schema resource.
#[derive(Clone, Copy, Debug)]
pub struct Vocabulary {
    pub draft: Draft,
    pub applies: bool,
    pub validates: bool,
    pub tracks_evaluation: bool,
    pub asserts_formats: bool,
}

impl Vocabulary {
    pub fn of(draft: Draft) -> Self {
        Vocabulary {
            draft,
            applies: true,
            validates: true,
            tracks_evaluation: draft >= Draft::Lenient,
            asserts_formats: draft <= Draft::Lenient,
        }
    }

    /// Reads a meta-schema's `$vocabulary`. Also returns the URI of a vocabulary that is required
    /// but unknown, if there is one.
    pub fn listed(draft: Draft, list: Value<'_>) -> (Self, Option<&str>) {
        let mut on = Vocabulary {
            draft,
            applies: false,
            validates: false,
            tracks_evaluation: false,
            asserts_formats: false,
        };
        let mut unknown = None;
        for entry in list.members() {
            let is_required = entry.as_bool() == Some(true);
            match official_path(entry.key()).and_then(|path| path.split_once("/vocab/")) {
                Some((year, "applicator")) => {
                    on.applies = true;
                    on.tracks_evaluation |= year == "draft/2019-09";
                }
                Some((_, "validation")) => on.validates = true,
                Some((_, "unevaluated")) => on.tracks_evaluation = true,
                Some((_, "format")) => on.asserts_formats = is_required,
                Some((_, "format-assertion")) => on.asserts_formats = true,
                None if is_required => unknown = Some(entry.key()),
                _ => {}
            }
        }
        (on, unknown)
    }
}

/// The text of the meta-schema at `uri`, if it is one that is built in.
pub fn built_in(uri: &Uri) -> Option<String> {
    let schema = match official_path(uri.as_str())? {
        "draft-04/schema" => &meta::DRAFT4,
        "draft-06/schema" => &meta::DRAFT6,
        "draft-07/schema" | "schema" => &meta::DRAFT7,
        "draft/2019-09/schema" => &meta::DRAFT201909,
        "draft/2019-09/meta/applicator" => &meta::DRAFT201909_APPLICATOR,
        "draft/2019-09/meta/content" => &meta::DRAFT201909_CONTENT,
        "draft/2019-09/meta/core" => &meta::DRAFT201909_CORE,
        "draft/2019-09/meta/format" => &meta::DRAFT201909_FORMAT,
        "draft/2019-09/meta/meta-data" => &meta::DRAFT201909_META_DATA,
        "draft/2019-09/meta/validation" => &meta::DRAFT201909_VALIDATION,
        "draft/2020-12/schema" => &meta::DRAFT202012,
        "draft/2020-12/meta/applicator" => &meta::DRAFT202012_APPLICATOR,
        "draft/2020-12/meta/content" => &meta::DRAFT202012_CONTENT,
        "draft/2020-12/meta/core" => &meta::DRAFT202012_CORE,
        "draft/2020-12/meta/format-annotation" => &meta::DRAFT202012_FORMAT_ANNOTATION,
        "draft/2020-12/meta/format-assertion" => &meta::DRAFT202012_FORMAT_ASSERTION,
        "draft/2020-12/meta/meta-data" => &meta::DRAFT202012_META_DATA,
        "draft/2020-12/meta/unevaluated" => &meta::DRAFT202012_UNEVALUATED,
        "draft/2020-12/meta/validation" => &meta::DRAFT202012_VALIDATION,
        _ => return None,
    };
    Some(format!("{:#}", **schema))
}
