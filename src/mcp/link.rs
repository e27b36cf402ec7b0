//! One client's line to the SDK, which knows the requests in progress and where each answer goes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage as Incoming,
    ClientNotification, ClientRequest, ErrorCode, GetMeta, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage as Outgoing,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;

use crate::limits::lock;
use crate::rpc::{Envelope, Id, Protocol, Refusal, ResponseError, scrub};
use crate::text::clip;

/// The most that an error of the SDK's says. Some name a method, a version or a header's value.
pub const QUOTED_CHARS: usize = 200;

/// Takes a request's answer. It is dropped unused if the request is cancelled.
pub type Answerer = Box<dyn FnOnce(Outgoing) + Send>;

type Pending = Arc<Mutex<HashMap<RequestId, Answerer>>>;

/// The client's end. Once its clones are all dropped, the SDK sees the input end.
#[derive(Clone)]
pub struct Link {
    inbox: mpsc::Sender<Incoming>,
    pending: Pending,
}

/// The SDK's end. Requests that are unanswered when it is dropped get an error.
pub struct Far {
    inbox: mpsc::Receiver<Incoming>,
    pending: Pending,
}

pub fn new() -> (Link, Far) {
    let ((sender, receiver), pending) = (mpsc::channel(1), Pending::default());
    (Link { inbox: sender, pending: pending.clone() }, Far { inbox: receiver, pending })
}

/// An error of our own, with its stable code.
pub fn typed_error(code: &str, message: impl Into<String>) -> ErrorData {
    ErrorData::invalid_request(message.into(), Some(json!({ "code": code })))
}

pub fn error_data(refusal: Refusal) -> ErrorData {
    let ResponseError { code, message, data } = ResponseError::refusing(refusal, Protocol::Mcp);
    ErrorData::new(ErrorCode(code as i32), message, data)
}

/// A message's id, if it is one that MCP allows.
pub fn request_id(envelope: &Envelope) -> Option<RequestId> {
    match &*envelope.id.as_ref()?.canonical() {
        Id::Number(number) => number.as_i64().map(RequestId::Number),
        Id::String(text) => Some(RequestId::String(text.as_str().into())),
    }
}

/// Refuses a request that the SDK would take for a notification or a response, and so never answer.
pub fn check_envelope(envelope: &Envelope) -> Result<(), Refusal> {
    let is_sound = match envelope.has_outcome {
        true => !envelope.is_call,
        false => !envelope.has_id || request_id(envelope).is_some(),
    };
    if is_sound { Ok(()) } else { Err(Refusal::NotRpc) }
}

/// Rewrites what JSON allows and the SDK's decoder does not: lone surrogates, and an id such as `2.0`.
pub fn normalize(text: Vec<u8>, envelope: &Envelope) -> String {
    let text = scrub(text);
    let Some(Cow::Owned(id)) = envelope.id.as_ref().map(Id::canonical) else { return text };
    let Ok(mut message) = serde_json::from_str::<Map<String, Value>>(&text) else { return text };
    message.insert("id".into(), json!(id));
    Value::Object(message).to_string()
}

pub fn decode(text: &[u8]) -> Result<Incoming, Refusal> {
    // The decoder's own errors quote the input.
    serde_json::from_slice(text).map_err(|error| match Refusal::of_undecodable(text) {
        // It is JSON, with a number or a depth that the decoder cannot hold.
        Refusal::NotRpc if !error.is_data() => Refusal::WrongParams,
        refusal => refusal,
    })
}

/// Cuts short what an error of the SDK's repeats of its request.
pub fn shorten(error: &mut ErrorData) {
    error.message = clip(&error.message, QUOTED_CHARS).into();
    if let Some(Value::String(version)) = error.data.as_mut().and_then(|it| it.get_mut("requested"))
    {
        *version = clip(version, QUOTED_CHARS);
    }
}

fn ended(id: RequestId) -> Outgoing {
    let message = "The client's input or session ended before this request was done.";
    Outgoing::error(typed_error("mcp_ended", message), Some(id))
}

impl Link {
    /// Passes a message on. A request's `answerer` is called once, unless it is cancelled.
    pub async fn deliver(&self, mut message: Incoming, answerer: Answerer) {
        // The place is taken first, so that giving up on this future leaves nothing half done.
        let place = self.inbox.reserve().await;
        match &mut message {
            JsonRpcMessage::Request(request) => {
                let id = request.id.clone();
                // No progress is reported, and the SDK would keep the tokens of cancelled calls.
                request.request.get_meta_mut().remove("progressToken");
                if let ClientRequest::InitializeRequest(opening) = &mut request.request {
                    // The SDK would keep these for as long as the session, and no tool needs them.
                    let params = &mut opening.params;
                    (params.capabilities, params.client_info, params.meta) = Default::default();
                }
                match lock(&self.pending).entry(id.clone()) {
                    _ if place.is_err() || self.inbox.is_closed() => return answerer(ended(id)),
                    Entry::Vacant(entry) => _ = entry.insert(answerer),
                    Entry::Occupied(_) => {
                        let message = "A request with this id is still in progress.";
                        let error = typed_error("mcp_duplicate_id", message);
                        return answerer(Outgoing::error(error, Some(id)));
                    }
                }
            }
            JsonRpcMessage::Notification(sent) => {
                let ClientNotification::CancelledNotification(it) = &sent.notification else {
                    return;
                };
                let id = it.params.request_id.as_ref();
                if id.and_then(|id| lock(&self.pending).remove(id)).is_none() {
                    return;
                }
            }
            // The server asks nothing, so nothing can be answered.
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => return,
        }
        if let Ok(place) = place {
            place.send(message);
        }
    }

    /// Gives up on every request in progress, and has their work stopped.
    pub fn abandon(&self) {
        let (ids, inbox) = (abandon(&self.pending), self.inbox.clone());
        let cancel = |id| {
            let params = CancelledNotificationParam::new(Some(id), None);
            Incoming::notification(CancelledNotification::new(params).into())
        };
        tokio::spawn(async move {
            for id in ids {
                let _ = inbox.send(cancel(id)).await;
            }
        });
    }
}

/// Answers the requests in progress with an error, and returns their ids.
fn abandon(pending: &Pending) -> Vec<RequestId> {
    let all = std::mem::take(&mut *lock(pending));
    let end = |(id, answerer): (RequestId, Answerer)| {
        answerer(ended(id.clone()));
        id
    };
    all.into_iter().map(end).collect()
}

impl Transport<RoleServer> for Far {
    type Error = Infallible;

    fn send(
        &mut self,
        mut message: Outgoing,
    ) -> impl Future<Output = Result<(), Infallible>> + 'static {
        let id = match &mut message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(failed) => {
                shorten(&mut failed.error);
                failed.id.as_ref()
            }
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        if let Some(answerer) = id.and_then(|id| lock(&self.pending).remove(id)) {
            answerer(message);
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<Incoming> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl Drop for Far {
    fn drop(&mut self) {
        self.inbox.close();
        abandon(&self.pending);
    }
}
