//! The documents to measure on, each with a fault at its end and keystrokes whose effect is known.

use std::fmt::Write;

use fastrand::Rng;

/// The codes of the faults that are planted and typed.
pub const BAD_ESCAPE: u64 = 261;
pub const MISSING_COMMA: u64 = 514;
pub const DUPLICATE_KEY: u64 = 520;

/// The places in a document, evenly spread, at which keys are pressed.
const PLACES: usize = 16;

const WORDS: [&str; 8] =
    ["harbour", "keel", "Zürich", "draught", "ballast", "東京", r#"a \"bow\" line"#, "tide 🌊"];

/// A kind of document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// An array of records, indented.
    Pretty,
    /// The same on one line.
    Minified,
    /// One object with a member on each line.
    Wide,
    /// One array of numbers, ten to a line.
    Numbers,
}

/// A character that makes a fault when it is typed.
#[derive(Clone, Copy)]
pub struct Keystroke {
    pub offset: usize,
    pub typed: &'static str,
    /// The fault's code, and where it starts in the text that then results.
    pub fault: (u64, usize),
}

/// A generated document.
pub struct Sample {
    /// Valid JSON, but for a space in the place of its last comma.
    pub text: String,
    /// Where that space is.
    pub gap: usize,
    pub keystrokes: Vec<Keystroke>,
}

impl Shape {
    pub const ALL: [Shape; 4] = [Shape::Pretty, Shape::Minified, Shape::Wide, Shape::Numbers];

    pub fn name(self) -> &'static str {
        match self {
            Shape::Pretty => "pretty",
            Shape::Minified => "minified",
            Shape::Wide => "wide",
            Shape::Numbers => "numbers",
        }
    }

    /// A document of about `bytes`, the same on every run.
    pub fn sample(self, bytes: usize) -> Sample {
        let (open, close) = match self {
            Shape::Pretty => ("[", "\n  [1 2]\n]"),
            Shape::Minified => ("[", "[1 2]]"),
            Shape::Wide => ("{", "\n  \"last\": [1 2]\n}"),
            Shape::Numbers => ("{\"tags\": 0, \"tag\": [", "1 2]}"),
        };
        let (mut text, mut rng) = (String::from(open), Rng::with_seed(1));
        let mut index = 0;
        while text.len() < bytes {
            self.push_item(&mut text, index, &mut rng);
            index += 1;
        }
        text.push_str(close);
        let places = (0..PLACES).map(|place| place * 7 % PLACES * text.len() / PLACES);
        let keystrokes = places.flat_map(|from| keystrokes(&text, from)).collect();
        Sample { gap: text.rfind("1 2").unwrap() + 1, text, keystrokes }
    }

    fn push_item(self, text: &mut String, index: usize, rng: &mut Rng) {
        let mut word = || WORDS[rng.usize(..WORDS.len())];
        let (first, second) = (word(), word());
        let number = f64::from(rng.i32(-180_000_000..180_000_000)) / 1e6;
        let (id, is_even) = (index + 1000, index.is_multiple_of(2));
        let record = || {
            format!(
                r#"{{"id":{id},"name":"quay {first} {second}","active":{is_even},"tags":["{first}","{second}"],"tag":null,"place":{{"lat":{number},"depth":{}}}}},"#,
                index % 97
            )
        };
        match self {
            Shape::Pretty => write!(text, "\n  {}", lay_out(&record(), "  ", 1).trim_end()),
            Shape::Minified => text.write_str(&record()),
            Shape::Wide if is_even => write!(text, "\n  \"{id}.tags\": {number},"),
            Shape::Wide => write!(text, "\n  \"{}.tag\": \"quay {first}\",", id - 1),
            Shape::Numbers if index % 10 == 9 => writeln!(text, "{number},"),
            Shape::Numbers => write!(text, "{number},"),
        }
        .unwrap();
    }
}

/// The first place after `from` of each kind: in a key, in a string and in a number.
fn keystrokes(text: &str, from: usize) -> impl Iterator<Item = Keystroke> {
    let rest = &text.as_bytes()[from..];
    let find = |needle: &str| memchr::memmem::find(rest, needle.as_bytes()).map(|at| from + at);
    let in_key = find("tag\"").map(|at| {
        let key = text[..at].rfind('"').unwrap();
        Keystroke { offset: at + 3, typed: "s", fault: (DUPLICATE_KEY, key) }
    });
    let in_string = find("\"quay").map(|at| Keystroke {
        offset: at + 1,
        typed: "\\",
        fault: (BAD_ESCAPE, at + 1),
    });
    let is_fraction = |it: &[u8]| matches!(it, [b'.', b'0'..=b'9', b'1'..=b'9']);
    let in_number = rest.windows(3).position(is_fraction).map(|at| Keystroke {
        offset: from + at + 2,
        typed: " ",
        fault: (MISSING_COMMA, from + at + 3),
    });
    [in_key, in_string, in_number].into_iter().flatten()
}

/// JSON with no empty container, laid out one child to a line, starting `depth` levels in.
pub fn lay_out(json: &str, indent: &str, mut depth: usize) -> String {
    let mut out = String::with_capacity(json.len() * 2);
    let (mut in_string, mut is_escaped) = (false, false);
    let new_line = |out: &mut String, depth| {
        out.push('\n');
        out.extend(std::iter::repeat_n(indent, depth));
    };
    for c in json.chars() {
        match c {
            _ if in_string => {
                out.push(c);
                in_string = is_escaped || c != '"';
                is_escaped = !is_escaped && c == '\\';
            }
            ' ' | '\n' => {}
            ':' => out.push_str(": "),
            '{' | '[' | ',' => {
                depth += usize::from(c != ',');
                out.push(c);
                new_line(&mut out, depth);
            }
            '}' | ']' => {
                depth -= 1;
                new_line(&mut out, depth);
                out.push(c);
            }
            _ => {
                out.push(c);
                in_string = c == '"';
            }
        }
    }
    out
}
