//! The types of values, and the typed names that blocks and functions declare.

use crate::gwdk::span::Span32;

/// A prop, an export, an event, or a parameter.
pub struct Member {
    pub name: Span32,
    pub ty: Type,
    /// An event's parameters, if they could be read.
    pub parameters: Option<Vec<Member>>,
}

/// The type of a value, as far as `.gwdk` text tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    String,
    Int,
    Float,
    Bool,
    /// Only Go knows, so anything is accepted.
    Unknown,
    /// What a function without a result gives.
    Nothing,
}

impl Type {
    pub fn named(name: &str) -> Type {
        let scalars = [Type::String, Type::Int, Type::Float, Type::Bool];
        scalars.into_iter().find(|ty| ty.name() == name).unwrap_or(Type::Unknown)
    }

    pub fn name(self) -> &'static str {
        match self {
            Type::String => "string",
            Type::Int => "int",
            Type::Float => "float",
            Type::Bool => "bool",
            Type::Unknown => "a value",
            Type::Nothing => "nothing",
        }
    }
}
