//! The handlers that run on a snapshot: parameters in, the language's answer out, in the protocol's terms.

pub mod actions;
pub mod completion;
pub mod custom;
pub mod decorations;
pub mod format;
pub mod hover;
pub mod navigation;
pub mod outline;
pub mod rename;
pub mod tokens;
pub mod validate;

use serde::Deserialize;

use super::convert::Position;

/// The parameters of a request about one place.
#[derive(Deserialize)]
pub struct At {
    pub position: Position,
}
