//! Checks, formats and explores one document, in any language. The front ends call only this.
//!
//! A [`Service`] owns the languages and the schema loader. The language server takes the languages and
//! keeps the documents itself. A command or a tool reads a file, and gets a plain report back.

mod check;
mod encoding;
mod explore;
mod format;
mod registry;
mod settings;

pub(crate) use self::check::{CheckReport, Coverage, code_name, is_skip, severity_name};
pub(crate) use self::explore::Values;
pub use self::registry::Service;
pub(crate) use self::settings::parse_settings;
pub(crate) use crate::assist::explore::{Description, Outline, Page, PageRequest};
pub(crate) use crate::json::is_spaced;
pub(crate) use crate::schema::{SchemaChoice, is_unchecked};
