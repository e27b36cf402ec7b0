//! The small phrases that messages are made of.

use crate::schema::rules::Types;
use crate::text::clip;

pub const KEY_CHARS: usize = 80;

pub fn quoted(key: &str) -> String {
    format!("\"{}\"", clip(key, KEY_CHARS))
}

/// Joins words into a phrase such as `a, b or c`, where `joint` is the conjunction.
pub fn list(words: &[String], joint: &str) -> String {
    match words {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., last] => format!("{} {joint} {last}", first.join(", ")),
    }
}

pub fn type_names(types: Types) -> impl Iterator<Item = String> {
    let is_said = move |&(bit, _): &(usize, &&str)| {
        types.intersects(Types(1 << bit))
            && !(Types(1 << bit) == Types::INTEGER && types.intersects(Types::NUMBER))
    };
    Types::NAMES.iter().enumerate().filter(is_said).map(|(_, &name)| match name {
        "null" => name.into(),
        _ if name.starts_with(['a', 'i', 'o']) => format!("an {name}"),
        _ => format!("a {name}"),
    })
}
