//! Streamable HTTP: accepting connections up to their cap, and serving each within its deadlines.

mod access;
mod rejection;
mod service;
mod sessions;
mod write_timeout;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};

pub use self::access::{Access, random_token};
use self::rejection::Rejection;
pub use self::service::Service;
use self::write_timeout::WriteTimeout;
use super::handler::semaphore;
use crate::limits::Limits;

/// How many connections over the cap may be getting their 503 at once. Any more are just closed.
const MAX_REJECTING: usize = 64;
const REJECT_TIMEOUT: Duration = Duration::from_secs(2);
/// The wait after the system refuses a connection, as it does when it is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// How often expired sessions are freed. They are refused as soon as they expire.
const REAP_PAUSE: Duration = Duration::from_secs(5);

/// hyper's own limits have a margin, so that a request just over ours is told which one it crossed.
fn protocol(limits: &Limits) -> http1::Builder {
    const MARGIN_BYTES: usize = 16 * 1024;
    const MARGIN_HEADERS: usize = 16;
    /// A table of headers cannot hold many more.
    const MOST_HEADERS: usize = 16 * 1024;
    /// A deadline much further off would overflow the clock.
    const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(limits.frame_timeout.min(LONGEST))
        .max_buf_size(limits.max_header_bytes.saturating_add(MARGIN_BYTES))
        .max_headers(limits.max_header_count.min(MOST_HEADERS) + MARGIN_HEADERS);
    builder
}

async fn serve_connection(service: Arc<Service>, socket: TcpStream) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let (own, service) = (socket.local_addr()?.ip(), &*service);
    let answer = |request| async move { Ok::<_, Infallible>(service.answer(request, own).await) };
    let socket = TokioIo::new(WriteTimeout::new(socket, service.limits.frame_timeout));
    protocol(&service.limits)
        .serve_connection(socket, service_fn(answer))
        .await
        .map_err(io::Error::other)
}

async fn reject_connection(service: Arc<Service>, socket: TcpStream) {
    let (limits, cap) = (&*service.limits, service.mcp_limits.max_connections);
    let answer = |request: http::Request<_>| async move {
        // Closing a socket with unread bytes could destroy the answer on its way.
        service::discard(request.into_body(), limits).await;
        Ok::<_, Infallible>(Rejection::Connections(cap).response(None))
    };
    let rejection = protocol(limits)
        .keep_alive(false)
        .serve_connection(TokioIo::new(socket), service_fn(answer));
    let _ = tokio::time::timeout(REJECT_TIMEOUT, rejection).await;
}

pub async fn serve(service: Service, listener: std::net::TcpListener) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let service = Arc::new(service);
    let served = semaphore(service.mcp_limits.max_connections);
    let rejecting = semaphore(MAX_REJECTING);
    let sessions = service.sessions.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(REAP_PAUSE).await;
            sessions.reap();
        }
    });
    loop {
        let socket = match listener.accept().await {
            Ok((socket, _)) => socket,
            Err(error) => {
                log::info!("a connection was not accepted: {}", error.kind());
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let service = service.clone();
        if let Ok(permit) = served.clone().try_acquire_owned() {
            tokio::spawn(async move { drop((serve_connection(service, socket).await, permit)) });
        } else if let Ok(permit) = rejecting.clone().try_acquire_owned() {
            tokio::spawn(async move { drop((reject_connection(service, socket).await, permit)) });
        }
    }
}
