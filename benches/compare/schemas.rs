//! The schemas that the documents are checked against. Each has one rule that its document breaks,
//! which shows that a server has read it to its end.

use serde_json::{Value, json};
use support::bench::shapes::Shape;

/// What a document is checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    Syntax,
    Schema,
    /// A schema in which every record has a `oneOf`.
    OneOf,
}

impl Checks {
    pub const ALL: [Checks; 3] = [Checks::Syntax, Checks::Schema, Checks::OneOf];

    pub fn name(self) -> &'static str {
        match self {
            Checks::Syntax => "syntax",
            Checks::Schema => "schema",
            Checks::OneOf => "oneOf",
        }
    }

    pub fn schema(self, shape: Shape) -> Option<Value> {
        let number = json!({"type": "number", "minimum": -180, "maximum": 180});
        let name = json!({"type": "string", "minLength": 1, "maxLength": 80});
        let record = |active: Value| {
            let place = json!({"lat": number, "depth": {"type": "integer", "minimum": 0}});
            json!({
                "type": "object",
                "properties": {
                    "id": {"type": "integer", "minimum": 0},
                    "name": name,
                    "active": active,
                    "tags": {"type": ["array", "null"], "items": {"type": "string"}},
                    "tag": {"type": ["string", "null"]},
                    "place": {"type": "object", "properties": place, "required": ["lat"]},
                },
                "required": ["id", "name", "active"],
                "additionalProperties": false,
            })
        };
        let has_records = matches!(shape, Shape::Pretty | Shape::Minified);
        let item = match self {
            Checks::Syntax => return None,
            Checks::Schema if has_records => record(json!({"type": "boolean"})),
            Checks::OneOf if has_records => {
                json!({"oneOf": [record(json!({"const": true})), record(json!({"const": false})), name]})
            }
            Checks::Schema => {
                json!({"type": ["number", "string"], "minimum": -180, "maximum": 180, "minLength": 1})
            }
            Checks::OneOf => json!({"oneOf": [number, name]}),
        };
        Some(match shape {
            Shape::Pretty | Shape::Minified => json!({"type": "array", "items": item}),
            Shape::Wide => json!({"type": "object", "additionalProperties": item}),
            Shape::Numbers => json!({"additionalProperties": {"items": item, "maxItems": 10}}),
        })
    }
}
