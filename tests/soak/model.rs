//! What the server should hold and answer. A document is a list of lines whose faults are known.

use fastrand::Rng;
use serde_json::{Value, json};

pub const DOCUMENT_BYTES: usize = 48 << 10;
pub const OPEN_BYTES: usize = 80 << 10;
pub const OPEN_DOCUMENTS: usize = 6;
pub const NAMES: usize = 8;

const JSON: [&str; 2] = ["{\n", "  \"end\": 0\n}\n"];
const GWDK: [&str; 2] = ["package a\nroute \"/\"\nguard public\nview {\n", "  <p>end</p>\n}\n"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Sound,
    /// A string where the schema wants a number, or an image with no `alt`.
    Dubious,
    /// A member with no value, or an attribute with no quotes.
    Broken,
}

impl Kind {
    pub fn random(random: &mut Rng) -> Kind {
        [Kind::Broken, Kind::Dubious].get(random.usize(..12)).copied().unwrap_or(Kind::Sound)
    }
}

#[derive(Clone)]
pub struct Line {
    pub key: String,
    pub indent: usize,
    pub kind: Kind,
}

#[derive(Clone)]
pub struct Text {
    pub is_gwdk: bool,
    pub lines: Vec<Line>,
}

impl Text {
    fn frame(&self) -> [&'static str; 2] {
        if self.is_gwdk { GWDK } else { JSON }
    }

    /// A line's text, as the part before its value and the rest.
    pub fn parts(&self, Line { key, indent, kind }: &Line) -> (String, &'static str) {
        let start = if self.is_gwdk { format!("<p>{key}</p>") } else { format!("\"{key}\":") };
        let ends = match self.is_gwdk {
            true => ["<hr />\n", "<img src=\"/a\" />\n", "<hr id=a />\n"],
            false => [" 12,\n", " \"é😀\",\n", " ,\n"],
        };
        (" ".repeat(*indent) + &start, ends[*kind as usize])
    }

    pub fn written_line(&self, line: &Line) -> String {
        let (start, end) = self.parts(line);
        start + end
    }

    pub fn written(&self) -> String {
        let lines = String::from_iter(self.lines.iter().map(|line| self.written_line(line)));
        [self.frame()[0], &lines, self.frame()[1]].concat()
    }

    /// The editor's number for one of the lines.
    pub fn row(&self, index: usize) -> usize {
        self.frame()[0].lines().count() + index
    }

    pub fn faulty_rows(&self, settings: Settings) -> Value {
        let is_faulty = |line: &Line| match line.kind {
            Kind::Sound => false,
            Kind::Dubious => self.is_gwdk || (settings.validates && settings.has_schema),
            Kind::Broken => self.is_gwdk || settings.validates,
        };
        let faulty = self.lines.iter().enumerate().filter(|(_, line)| is_faulty(line));
        faulty.map(|(index, _)| self.row(index)).collect()
    }

    pub fn keys(&self) -> Value {
        self.lines.iter().map(|line| &*line.key).chain(["end"]).collect()
    }

    /// JSON as formatting leaves it, which is as it is if it is broken.
    pub fn formatted(&self) -> String {
        let mut text = self.clone();
        if self.lines.iter().all(|line| line.kind != Kind::Broken) {
            text.lines.iter_mut().for_each(|line| line.indent = 2);
        }
        text.written()
    }
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub validates: bool,
    pub has_schema: bool,
}

impl Settings {
    /// `salt` makes the schema a new one, which has to be compiled.
    pub fn to_json(self, salt: u64) -> Value {
        let schema = json!({"title": salt.to_string(), "additionalProperties": {"type": "number"}});
        let entry = json!({"fileMatch": ["*.json"], "schema": schema});
        let schemas = Vec::from_iter(self.has_schema.then_some(entry));
        json!({"json": {"validate": {"enable": self.validates}, "schemas": schemas}})
    }
}

#[derive(Default)]
pub struct Document {
    pub uri: String,
    pub version: u64,
    pub is_open: bool,
    /// The last text that the server took, and its length.
    pub held: Option<(Text, usize)>,
    /// Whether that is the editor's text too.
    pub is_in_step: bool,
}

impl Document {
    pub fn current(&self) -> Option<&Text> {
        self.held.as_ref().filter(|_| self.is_in_step).map(|held| &held.0)
    }
}

#[derive(Default)]
pub struct Model {
    pub documents: [Document; NAMES],
    /// How often the user should have been told that a document is out of step.
    pub warnings: usize,
}

impl Model {
    /// The number of documents that are held, and their bytes.
    pub fn held(&self) -> (usize, usize) {
        let held = self.documents.iter().filter_map(|doc| doc.held.as_ref());
        held.fold((0, 0), |(count, bytes), held| (count + 1, bytes + held.1))
    }

    /// An open or a change brings a document to `text`, or never arrives.
    pub fn update(&mut self, at: usize, text: Option<Text>) {
        let ((count, bytes), doc) = (self.held(), &mut self.documents[at]);
        let old = doc.held.as_ref().map(|held| held.1);
        let fits = |(_, len): &(Text, usize)| {
            *len <= DOCUMENT_BYTES.min(OPEN_BYTES - bytes + old.unwrap_or(0))
                && (old.is_some() || count < OPEN_DOCUMENTS)
        };
        let taken = text.map(|text| (text.written().len(), text)).map(|(len, text)| (text, len));
        let taken = taken.filter(fits);
        self.warnings += usize::from(taken.is_none() && (doc.is_in_step || !doc.is_open));
        (doc.is_open, doc.is_in_step) = (true, taken.is_some());
        doc.held = taken.or(doc.held.take());
    }
}
