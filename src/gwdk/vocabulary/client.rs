//! The words of the client language.

use std::ops::RangeInclusive;

use super::Words;
use crate::gwdk::syntax::Type;

pub const DECLARATIONS: Words = Words("fn func async computed on effect ref use");
pub const STATEMENTS: Words = Words("let emit clear return");
pub const OTHER_KEYWORDS: Words =
    Words("if else switch match case default await when mount destroy in true false nil null");
pub const REF_METHODS: Words = Words("Focus Blur Select ScrollIntoView");

pub const EVENT_FIELDS: &[(&str, Type)] = &[
    ("value", Type::String),
    ("checked", Type::Bool),
    ("key", Type::String),
    ("code", Type::String),
    ("clientX", Type::Float),
    ("clientY", Type::Float),
];

pub struct Builtin {
    pub name: &'static str,
    pub arguments: RangeInclusive<usize>,
    pub result: Type,
    pub about: &'static str,
}

impl Builtin {
    pub fn named(name: &str) -> Option<&'static Builtin> {
        BUILTINS.iter().find(|builtin| builtin.name == name)
    }
}

macro_rules! builtins {
    ($($name:literal $arguments:expr, $result:ident, $about:literal;)*) => {
        &[$(Builtin { name: $name, arguments: $arguments, result: Type::$result, about: $about },)*]
    };
}

pub const BUILTINS: &[Builtin] = builtins! {
    "len" 1..=1, Int, "The length of a string or a list.";
    "lower" 1..=1, String, "A string in lower case.";
    "upper" 1..=1, String, "A string in upper case.";
    "contains" 2..=2, Bool, "Whether one string holds another.";
    "string" 1..=1, String, "A value as a string.";
    "int" 1..=1, Int, "A value as an integer.";
    "float" 1..=1, Float, "A value as a floating-point number.";
    "fixed" 1..=2, String, "A number with a fixed count of decimals.";
    "round" 1..=2, Float, "A rounded number.";
    "percent" 1..=2, String, "A number as a percentage.";
    "formatTime" 1..=3, String, "A time as text.";
    "param" 1..=1, Unknown, "The value of a route parameter.";
    "append" 2..=2, Nothing, "Adds an item to the end of a list.";
    "remove" 2..=2, Nothing, "Removes the item at an index from a list.";
    "move" 3..=3, Nothing, "Moves an item of a list from one index to another.";
};
