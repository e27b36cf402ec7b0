//! The messages that the guard itself writes, mostly in the place of one that does not pass.

use lsp_types::MessageType;
use serde_json::json;

use super::frame::Frame;
use super::inspect;
use crate::rpc::{Id, Outgoing, Protocol, ResponseError};

const OWN_ID: &str = "plimsoll-own-";

/// `Ok` if a message passes as it is.
pub type Decision = Result<(), Interception>;

/// The default drops the message, and sends nothing.
#[derive(Default)]
pub struct Interception {
    pub to_receiver: Vec<Outgoing>,
    pub to_sender: Vec<Outgoing>,
    /// The parts of a line that ran together, each of which is filtered by itself.
    pub parts: Vec<Frame>,
    /// Whether the message itself still passes, after those in `to_receiver`.
    pub then_passes: bool,
}

impl Interception {
    /// Drops the message, and sends these to its sender.
    pub fn reply(messages: impl IntoIterator<Item = Outgoing>) -> Self {
        Interception { to_sender: Vec::from_iter(messages), ..Interception::default() }
    }

    /// Drops a request, and answers it with an error.
    pub fn error(id: &Id, error: &ResponseError) -> Self {
        Interception::reply([Outgoing::error(Some(id), error)])
    }
}

/// A notification of the guard's own. It needs no limit, since all that is in it has passed one.
pub fn notification(method: &str, params: impl serde::Serialize) -> Option<Outgoing> {
    Outgoing::call(None, method, Some(params), usize::MAX).ok()
}

/// A request of the guard's own, under the id `plimsoll-own-NAME`.
pub fn request(
    name: &str,
    method: &str,
    params: Option<impl serde::Serialize>,
) -> Option<Outgoing> {
    let id = Id::String(format!("{OWN_ID}{name}"));
    Outgoing::call(Some(&id), method, params, usize::MAX).ok()
}

/// The name of the guard's own request that `id` belongs to.
pub fn own_request(id: &Id) -> Option<&str> {
    if let Id::String(id) = id { id.strip_prefix(OWN_ID) } else { None }
}

pub fn cancellation(protocol: Protocol, id: &Id) -> Option<Outgoing> {
    let (method, key) = inspect::cancellation(protocol);
    notification(method, json!({ key: id }))
}

pub fn show_message(kind: MessageType, message: &str) -> Option<Outgoing> {
    notification("window/showMessage", json!({ "type": kind, "message": message }))
}
