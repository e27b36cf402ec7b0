//! Generated YAML in three shapes, and a schema for each.

use serde_json::{Value, json};

/// The value that [`Shape::text`] gives the last record's `id`, which breaks the schema.
const WRONG_ID: &str = "wrong";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Shape {
    /// One long list of records.
    List,
    /// A document for each record.
    Stream,
    /// One mapping with a key for each record.
    Mapping,
}

/// Sixteen lines. The first has no indentation, and the others have `indent`.
fn record(id: &str, indent: &str) -> String {
    let lines = format!(
        "id: {id}\nname: Record number {id}\nactive: true\nscore: 12.5\nemail: \"user{id}@example.com\"\n\
         tags: [alpha, beta, gamma]\naddress:\n  street: {id} Long Street\n  city: Springfield # A comment.\n  \
         zip: \"01234\"\nports:\n  - 80\n  - 443\nnote: |\n  The first line of a note.\n  The second line."
    );
    lines.replace('\n', &format!("\n{indent}")) + "\n"
}

impl Shape {
    fn entry(self, id: &str) -> String {
        match self {
            Shape::List => format!("- {}", record(id, "  ")),
            Shape::Stream => format!("---\n{}", record(id, "")),
            Shape::Mapping => format!("key{id}:\n  {}", record(id, "  ")),
        }
    }

    /// About `bytes` of formatted text. Unless `is_valid`, its last record breaks the schema once.
    pub fn text(self, bytes: usize, is_valid: bool) -> String {
        let mut text = String::new();
        for id in 1.. {
            text += &self.entry(&id.to_string());
            if text.len() >= bytes {
                break;
            }
        }
        if is_valid { text } else { text + &self.entry(WRONG_ID) }
    }

    pub fn schema(self) -> Value {
        let text = json!({"type": "string"});
        let record = json!({
            "type": "object",
            "required": ["id", "name"],
            "additionalProperties": false,
            "properties": {
                "id": {"type": "integer", "minimum": 1},
                "name": {"type": "string", "maxLength": 80},
                "active": {"type": "boolean"},
                "score": {"type": "number"},
                "email": text,
                "tags": {"type": "array", "items": text},
                "address": {"required": ["city"], "additionalProperties": text},
                "ports": {"type": "array", "items": {"type": "integer", "maximum": 65535}},
                "note": text,
            },
        });
        let mut schema = match self {
            Shape::List => json!({"type": "array", "items": record}),
            Shape::Stream => record,
            Shape::Mapping => json!({"type": "object", "additionalProperties": record}),
        };
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema
    }
}
