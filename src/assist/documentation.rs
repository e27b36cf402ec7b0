//! What schemas say about a value, for hovers and completions.

use crate::lang::Markup;
use crate::schema::Schema;
use crate::values::Value;

/// A description is cut short at this length, since a completion list repeats many of them.
const MAX_CHARS: usize = 4000;

fn shortened(text: &str) -> &str {
    text.char_indices().nth(MAX_CHARS).map_or(text, |(at, _)| &text[..at])
}

fn either(markdown: Option<&str>, plain: Option<&str>) -> Option<Markup> {
    match (markdown.map(shortened), plain.map(shortened)) {
        (Some(markdown), plain) => {
            Some(Markup::default().authored(markdown, plain.unwrap_or(markdown)))
        }
        (None, plain) => plain.map(|plain| Markup::default().text(plain)),
    }
}

/// The description of a schema or of a snippet.
pub fn description(of: Value<'_>) -> Option<Markup> {
    let text = |key| of.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
    either(text("markdownDescription"), text("description"))
}

/// The first description among a value's schemas, or else the first title, followed by any
/// deprecation message.
pub fn documentation(schemas: &[Schema<'_>]) -> Option<Markup> {
    let first = |keyword| schemas.iter().find_map(|schema| schema.text(keyword));
    let about = schemas
        .iter()
        .find_map(|schema| description(schema.json()))
        .or_else(|| either(None, first("title")));
    let own = |keyword| schemas.first()?.text(keyword);
    let deprecation = either(own("markdownDeprecationMessage"), own("deprecationMessage"));
    about.into_iter().chain(deprecation).reduce(Markup::then)
}

/// One of the values that a schema lists.
pub struct ListedValue<'a> {
    pub schema: Schema<'a>,
    pub value: Value<'a>,
    /// Its index in `enum`. A `const` has none.
    index: Option<usize>,
}

/// The values of a schema's `enum` and `const`.
pub fn listed_values(schema: Schema<'_>) -> impl Iterator<Item = ListedValue<'_>> {
    let listed = schema.get("enum").into_iter().flat_map(|list| list.items().enumerate());
    let listed =
        listed.map(move |(index, value)| ListedValue { schema, value, index: Some(index) });
    listed.chain(schema.get("const").map(|value| ListedValue { schema, value, index: None }))
}

impl<'a> ListedValue<'a> {
    /// Its entry in a list that is parallel to `enum`, such as `enumDescriptions`.
    pub fn text(&self, list: &str) -> Option<&'a str> {
        self.schema.get(list)?.item(self.index?)?.as_str().filter(|text| !text.is_empty())
    }

    /// The documentation of this particular value.
    pub fn own_documentation(&self) -> Option<Markup> {
        either(self.text("markdownEnumDescriptions"), self.text("enumDescriptions"))
    }

    /// The documentation of this value, or else that of its schema.
    pub fn documentation(&self) -> Option<Markup> {
        self.own_documentation().or_else(|| documentation(&[self.schema]))
    }
}
