//! The parser. It never fails: any text gives a [`File`], and problems go to a list beside it.

mod audit;
mod blocks;
mod bodies;
mod braces;
mod client;
mod declarations;
mod expr;
mod kind;
mod lexer;
mod markup;
mod nodes;
mod outer;
mod quotes;
mod tags;
mod tree;
mod types;
mod words;

pub(super) use bodies::Unique;
pub(super) use braces::{Braces, Dialect};
pub(super) use client::{CLIENT, Code, Item, ItemKind, Statement, StatementKind, parse_handler};
pub(super) use declarations::check_error_page;
pub(super) use expr::{Op, Term, parse_expression};
pub(super) use kind::FileKind;
pub(super) use lexer::{Lexeme, Lexer};
pub(super) use nodes::{Attribute, Form, Markup, Node, NodeKind};
pub(super) use outer::parse;
pub(super) use quotes::{UNTERMINATED, string_end};
pub(super) use tags::{Interpolation, Loop, interpolations, is_id_selector};
pub(super) use tree::{Block, Content, Decl, File, Line};
pub(super) use types::{Member, Type};
pub(super) use words::{
    first_word, is_boolean, is_exported, is_identifier, is_name, is_name_char, is_path, list,
    qualified, trim, unquote,
};
