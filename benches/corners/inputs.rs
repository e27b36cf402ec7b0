//! Awkward documents of any size.

use serde_json::{Value, json};

/// A document that is a list of like items.
pub struct Input {
    pub name: &'static str,
    pub extension: &'static str,
    ends: [&'static str; 3],
    item: fn(usize) -> String,
    pub schema: fn() -> Option<Value>,
    pub faults: Faults,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Faults {
    None,
    /// Ones that leave its structure sound.
    Mild,
    OfSyntax,
}

const ARRAY: [&str; 3] = ["[\n", ",\n", "\n]\n"];

const fn input(name: &'static str, ends: [&'static str; 3], item: fn(usize) -> String) -> Input {
    Input { name, extension: "json", ends, item, schema: || None, faults: Faults::None }
}

/// Spreads a number's bits, the same way on every run.
fn mixed(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9E37_79B1)
}

fn sounding(index: usize) -> String {
    let depth = mixed(index) % 9000;
    format!(
        r#"{{"station": {index}, "depth": {depth}, "bed": "sand {depth:x}", "fix": [true, null]}}"#
    )
}

fn sounding_schema(depth: &str) -> Value {
    let properties = json!({
        "station": {"type": "integer", "description": "Where it was taken."},
        "depth": {"type": depth},
        "bed": {"type": "string", "pattern": "^[a-z]+ [0-9a-f]+$"},
        "fix": {"type": "array", "maxItems": 2},
        "note": {"type": "string"},
    });
    json!({"type": "object", "required": ["station"], "properties": properties})
}

fn nest(index: usize) -> String {
    format!("{}{index}{}", r#"{"z":0,"a":["#.repeat(499), "]}".repeat(499))
}

pub const INPUTS: [Input; 13] = [
    Input {
        schema: || Some(json!({"items": sounding_schema("integer")})),
        ..input("records", ARRAY, sounding)
    },
    Input {
        schema: || Some(json!({"properties": {"data": {"type": "string", "minLength": 1}}})),
        ..input("string", ["{\"name\": \"chart\", \"data\": \"", "/", "\"}"], |index| {
            format!("{:08X}{:08x}", mixed(index), mixed(!index))
        })
    },
    input("keys", ["{", ",", "}"], |index| format!(r#""{:x}":0"#, mixed(index))),
    input("nested", ARRAY, nest),
    Input {
        faults: Faults::Mild,
        ..input("repeats", ARRAY, |_| {
            format!("{}[{}0]{}", r#"{"":"#.repeat(999), "0,".repeat(2600), r#","":0}"#.repeat(999))
        })
    },
    input("cjk", ARRAY, |index| {
        format!(
            r#"{{"港": "横浜港の第{index}埠頭に停泊中", "🚢": "⚓🌊👨‍👩‍👧 吃水线", "é": "\u6e2f\n"}}"#
        )
    }),
    input("crlf", ["[\r\n\t", ",\r\n\t", "\r\n]\r\n"], |index| {
        sounding(index)
            .replace(", \"", ",\r\n\t\t\"")
            .replace('{', "{\r\n\t\t")
            .replace('}', "\r\n\t}")
    }),
    Input {
        faults: Faults::OfSyntax,
        ..input("garbage", ["[", "\n", ""], |index| {
            let parts = ["{", "} ", "]", "\"a\" ", "x: ", ",,", "'b' ", "01 ", "[", "}"];
            (0..12).map(|part| parts[mixed(index * 12 + part) as usize / 7 % parts.len()]).collect()
        })
    },
    Input {
        faults: Faults::OfSyntax,
        ..input("python", ARRAY, |index| sounding(index).replace('"', "'").replace("null", "None"))
    },
    Input {
        schema: || Some(json!({"items": sounding_schema("string")})),
        faults: Faults::Mild,
        ..input("misfits", ARRAY, sounding)
    },
    Input {
        extension: "jsonc",
        ..input("comments", ["{\n", ",\n", "\n}\n"], |index| {
            format!(
                "  // Berth {index}.\n  /* Dredged\n     yearly. */\n  \"b{}\": /* m */ 9",
                mixed(index)
            )
        })
    },
    Input {
        extension: "jsonl",
        schema: || Some(json!({"properties": {"n": {"type": "integer"}}})),
        ..input("lines", ["", "\n", "\n"], |index| format!("{{\"n\":{}}}", index % 1000))
    },
    Input {
        schema: || Some(json!({"uniqueItems": true})),
        ..input("unique", ARRAY, |index| mixed(index).to_string())
    },
];

impl Input {
    /// A text of about `bytes`, and the places between its items, where a space does no harm.
    pub fn text(&self, bytes: usize) -> (String, Vec<usize>) {
        let [start, between, end] = self.ends;
        let (mut text, mut places) = (start.to_owned() + &(self.item)(0), Vec::new());
        while text.len() < bytes || places.len() < 2 {
            text += between;
            places.push(text.len());
            text += &(self.item)(places.len());
        }
        (text + end, places)
    }
}
