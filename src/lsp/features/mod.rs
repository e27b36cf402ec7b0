//! The handlers that run on a snapshot. Each decodes its parameters, calls the document's language,
//! and converts the result to the protocol's types.

pub mod actions;
pub mod completion;
pub mod custom;
pub mod decorations;
pub mod diagnostics;
pub mod format;
pub mod hover;
pub mod navigation;
pub mod outline;
pub mod rename;
pub mod tokens;
pub mod validate;

use serde::Deserialize;

use crate::text::Position;

/// The parameters of a request about one position.
#[derive(Deserialize)]
pub struct PositionParams {
    pub position: Position,
}
