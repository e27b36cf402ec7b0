//! The files to measure on: minified arrays of records, and a schema for them.

use serde_json::{Value, json};
use support::Workspace;
use support::bench::shapes::{Shape, lay_out};

pub const SCHEMA: &str = "schema.json";
pub const DATA: &str = "data";
const SMALL_BYTES: usize = 1000;

pub struct Corpus {
    pub name: String,
    /// The text of every file.
    text: String,
    pub paths: Vec<String>,
}

fn schema() -> Value {
    let record = json!({
        "type": "object",
        "required": ["id", "name", "active", "tags", "place"],
        "additionalProperties": false,
        "properties": {
            "id": {"type": "integer", "minimum": 1},
            "name": {"type": "string", "minLength": 1, "maxLength": 80},
            "active": {"type": "boolean"},
            "tags": {"type": "array", "items": {"type": "string"}, "maxItems": 8},
            "tag": {"enum": [null, "new", "old"]},
            "place": {"$ref": "#/definitions/place"},
        },
    });
    let place = json!({
        "type": "object",
        "required": ["lat"],
        "properties": {
            "lat": {"type": "number", "minimum": -180, "maximum": 180},
            "depth": {"type": "integer", "minimum": 0},
        },
    });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "array",
        "items": record,
        "definitions": {"place": place},
    })
}

impl Corpus {
    fn new(name: String, bytes: usize, files: usize) -> Corpus {
        let sample = Shape::Minified.sample(bytes).text;
        let text =
            sample.strip_suffix(",[1 2]]").expect("a sample ends in a fault").to_owned() + "]\n";
        let paths = (0..files).map(|number| format!("{DATA}/{number:05}.json")).collect();
        Corpus { name, text, paths }
    }

    pub fn large(megabytes: usize) -> Corpus {
        Corpus::new(format!("{megabytes} MB"), megabytes * 1_000_000, 1)
    }

    pub fn small(files: usize) -> Corpus {
        Corpus::new(format!("{files} files of 1 KB"), SMALL_BYTES, files)
    }

    pub fn is_one_file(&self) -> bool {
        self.paths.len() == 1
    }

    /// A fresh copy on disk.
    pub fn write(&self) -> Workspace {
        let folder = Workspace::new(&[(SCHEMA, &schema().to_string())]);
        self.paths.iter().for_each(|path| folder.write(path, &self.text));
        folder
    }

    /// Makes the very last record break the schema.
    pub fn spoil(&self, folder: &Workspace) {
        let (before, after) = self.text.rsplit_once("\"depth\":").unwrap();
        folder.write(
            self.paths.last().unwrap(),
            format!("{before}\"depth\":-1{}", after.trim_start_matches(char::is_numeric)),
        );
    }

    /// Each file's text once it is formatted.
    pub fn formatted(&self) -> String {
        lay_out(&self.text, "  ", 0) + "\n"
    }
}
