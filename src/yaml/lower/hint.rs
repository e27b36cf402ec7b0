//! What a document says about its own schema.

/// A longer location, `apiVersion` or `kind` is ignored.
pub const MAX_HINT_BYTES: usize = 2048;

/// Each field is empty if the document does not have it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SchemaHint {
    /// The location in a modeline, or else in the root's `$schema` key.
    pub declared: String,
    pub api_version: String,
    pub kind: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintField {
    Declared,
    ApiVersion,
    Kind,
}

impl HintField {
    /// The field that a key of the root mapping fills.
    pub fn of_key(key: &str) -> Option<HintField> {
        match key {
            "$schema" => Some(HintField::Declared),
            "apiVersion" => Some(HintField::ApiVersion),
            "kind" => Some(HintField::Kind),
            _ => None,
        }
    }
}

impl SchemaHint {
    /// Fills a field, unless it is filled already.
    pub(super) fn fill(&mut self, field: HintField, value: &str) {
        let field = match field {
            HintField::Declared => &mut self.declared,
            HintField::ApiVersion => &mut self.api_version,
            HintField::Kind => &mut self.kind,
        };
        if field.is_empty() && value.len() <= MAX_HINT_BYTES {
            *field += value;
        }
    }

    /// Forgets an `apiVersion` or a `kind` that lacks the other, as it chooses no schema.
    pub(super) fn normalise(&mut self) {
        if self.api_version.is_empty() || self.kind.is_empty() {
            self.api_version.clear();
            self.kind.clear();
        }
    }
}

/// The schema's location, if `comment` is a modeline in yaml-language-server's spelling or IntelliJ's.
pub fn modeline(comment: &str) -> Option<&str> {
    let text = comment.strip_prefix('#')?.trim_start();
    let rest = match text.strip_prefix("yaml-language-server") {
        Some(rest) => {
            let settings = rest.trim_start().strip_prefix(':')?;
            settings.split_once("$schema")?.1.trim_start().strip_prefix(['=', ':'])?
        }
        None => text.strip_prefix("$schema")?.trim_start().strip_prefix([':', '='])?,
    };
    rest.split_whitespace().next()
}
