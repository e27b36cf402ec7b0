//! The text that a completion inserts. It is built both as plain text and as a snippet, because
//! only some clients support snippets.

use crate::assist::literal;
use crate::text::snippet_text;
use crate::values::Value;

/// A snippet whose body is longer than this is not offered.
const MAX_VALUE_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Insert {
    pub plain: String,
    /// The snippet form. It is only present if the text has a tab stop or a line to indent.
    pub snippet: Option<String>,
    /// Whether it leaves the cursor where a value is to be chosen from a list.
    pub suggests_next: bool,
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl Insert {
    /// Appends literal text, escaping anything that a snippet would treat as syntax.
    pub fn text(mut self, text: &str) -> Self {
        self.plain += text;
        if let Some(snippet) = &mut self.snippet {
            *snippet += &snippet_text(text);
        }
        self
    }

    pub fn then(self, more: Insert) -> Self {
        let joined = match more.snippet {
            Some(snippet) => {
                Insert { plain: self.plain.clone() + &more.plain, ..self.snippet(&snippet) }
            }
            None => self.text(&more.plain),
        };
        Insert { suggests_next: more.suggests_next, ..joined }
    }

    /// Leaves the cursor here, and has the editor list the values.
    pub fn choice(self) -> Self {
        Insert { suggests_next: true, ..self.snippet("$1") }
    }

    /// Removes line breaks and tabs. Strings are not affected, because they hold theirs as escapes.
    pub fn on_one_line(self) -> Self {
        let joined = |text: String| text.replace(['\n', '\r', '\t'], "");
        Insert { plain: joined(self.plain), snippet: self.snippet.map(joined), ..self }
    }

    /// Adds what a schema's author wrote in the snippet syntax.
    pub fn snippet(self, snippet: &str) -> Self {
        let before = self.snippet.unwrap_or_else(|| snippet_text(&self.plain));
        Insert {
            plain: self.plain + &without_stops(snippet),
            snippet: Some(before + snippet),
            ..self
        }
    }

    /// Adds JSON text, selected so that typing replaces it: for a string, what is inside the quotes.
    pub fn selected(self, json: &str) -> Self {
        let (quote, inner) = match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) => ("\"", inner),
            None => ("", json),
        };
        let stop =
            if inner.is_empty() { "$1".into() } else { format!("${{1:{}}}", snippet_text(inner)) };
        self.text(quote).snippet(&stop).text(quote)
    }

    /// Adds one of a schema's `defaultSnippets`.
    pub fn default_snippet(self, entry: Value<'_>) -> Option<Self> {
        let mut body = String::new();
        match entry.get("body") {
            Some(value) => write_body(value, 0, &mut body)?,
            None => body += entry.get("bodyText")?.as_str()?,
        }
        Some(self.snippet(&body))
    }
}

/// Writes a snippet's body, indented with tabs, which editors convert to the file's indentation. A
/// string that starts with `^` is written without quotes, so that it can be a placeholder for a
/// value of any type.
fn write_body(value: Value<'_>, depth: usize, out: &mut String) -> Option<()> {
    let is_object = value.members().len() > 0;
    if !is_object && value.items().len() == 0 {
        match value.as_str().and_then(|text| text.strip_prefix('^')) {
            Some(bare) => *out += bare,
            // JSON doubles each backslash, and the snippet syntax needs it doubled again. The
            // exception is a backslash that the author wrote to escape a `$` or a `}`.
            None => {
                *out += &literal(value)?
                    .replace(r"\\", r"\\\\")
                    .replace(r"\\\\$", r"\$")
                    .replace(r"\\\\}", r"\}")
            }
        }
        return Some(());
    }
    out.push(if is_object { '{' } else { '[' });
    for (index, item) in value.members().chain(value.items()).enumerate() {
        *out += &format!("{}\n{}", if index > 0 { "," } else { "" }, "\t".repeat(depth + 1));
        if is_object {
            *out += &(quoted(item.key()) + ": ");
        }
        (out.len() <= MAX_VALUE_BYTES).then(|| write_body(item, depth + 1, out))??;
    }
    *out += &format!("\n{}{}", "\t".repeat(depth), if is_object { '}' } else { ']' });
    Some(())
}

/// The text that a snippet inserts if the user types nothing: `${1:a}` and `${1|a,b|}` give `a`.
fn without_stops(snippet: &str) -> String {
    let (mut plain, mut rest, mut open) = (String::new(), snippet, 0usize);
    let after_name =
        |text| str::trim_start_matches(text, |c: char| c.is_ascii_alphanumeric() || c == '_');
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '\\' if rest.starts_with(['\\', '$', '}']) => {
                plain += &rest[..1];
                rest = &rest[1..];
            }
            '$' if rest.starts_with('{') => {
                (rest, open) = (after_name(&rest[1..]), open + 1);
                if let Some((choices, after)) =
                    rest.strip_prefix('|').and_then(|rest| rest.split_once('|'))
                {
                    plain.extend(choices.split(',').next());
                    rest = after;
                } else {
                    rest = rest.strip_prefix(':').unwrap_or(rest);
                }
            }
            '$' if after_name(rest).len() < rest.len() => rest = after_name(rest),
            '}' if open > 0 => open -= 1,
            _ => plain.push(c),
        }
    }
    plain
}
