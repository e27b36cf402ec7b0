//! One client's channel to the SDK.
//!
//! It records each request in progress with a callback for its answer. That callback is called exactly once,
//! with the SDK's answer or with an error when the channel ends, unless the client cancels the request.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage as Incoming,
    ClientNotification, ClientRequest, GetMeta, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage as Outgoing,
};
use rmcp::transport::Transport;
use tokio::sync::mpsc;

use super::message::{shorten, typed_error};

/// Takes a request's answer. It is dropped unused if the request is cancelled.
pub type Responder = Box<dyn FnOnce(Outgoing) + Send>;

type Pending = Arc<Mutex<HashMap<RequestId, Responder>>>;

/// The client's end. Once its clones are all dropped, the SDK sees the input end.
#[derive(Clone)]
pub struct ClientHandle {
    inbox: mpsc::Sender<Incoming>,
    pending: Pending,
}

/// The SDK's end. Requests that are unanswered when it is dropped get an error.
pub struct SdkTransport {
    inbox: mpsc::Receiver<Incoming>,
    pending: Pending,
}

pub fn channel() -> (ClientHandle, SdkTransport) {
    let ((sender, receiver), pending) = (mpsc::channel(1), Pending::default());
    (
        ClientHandle { inbox: sender, pending: pending.clone() },
        SdkTransport { inbox: receiver, pending },
    )
}

fn ended(id: RequestId) -> Outgoing {
    let message = "The client's input or session ended before this request was done.";
    Outgoing::error(typed_error("mcp_ended", message), Some(id))
}

impl ClientHandle {
    /// Passes a message on. A request's `respond` is called once, unless it is cancelled.
    pub async fn deliver(&self, mut message: Incoming, respond: Responder) {
        // Reserve first, so that dropping this future cannot leave a request recorded but unsent.
        let permit = self.inbox.reserve().await;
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
                match self.pending.lock().entry(id.clone()) {
                    _ if permit.is_err() || self.inbox.is_closed() => return respond(ended(id)),
                    Entry::Vacant(entry) => _ = entry.insert(respond),
                    Entry::Occupied(_) => {
                        let message = "A request with this id is still in progress.";
                        let error = typed_error("mcp_duplicate_id", message);
                        return respond(Outgoing::error(error, Some(id)));
                    }
                }
            }
            JsonRpcMessage::Notification(sent) => {
                let ClientNotification::CancelledNotification(it) = &sent.notification else {
                    return;
                };
                let id = it.params.request_id.as_ref();
                if id.and_then(|id| self.pending.lock().remove(id)).is_none() {
                    return;
                }
            }
            // The server asks nothing, so nothing can be answered.
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => return,
        }
        if let Ok(permit) = permit {
            permit.send(message);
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
    let all = std::mem::take(&mut *pending.lock());
    let end = |(id, respond): (RequestId, Responder)| {
        respond(ended(id.clone()));
        id
    };
    all.into_iter().map(end).collect()
}

impl Transport<RoleServer> for SdkTransport {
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
        if let Some(respond) = id.and_then(|id| self.pending.lock().remove(id)) {
            respond(message);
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

impl Drop for SdkTransport {
    fn drop(&mut self) {
        self.inbox.close();
        abandon(&self.pending);
    }
}
