//! Streamable HTTP: accepting connections up to their cap, and serving each within its deadlines.

mod access;
mod deadline;
mod front;
mod rejection;
mod sessions;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};

pub use self::access::{Access, random_token};
use self::deadline::Timed;
use self::front::Front;
use self::rejection::Rejection;
use super::{Server, semaphore};
use crate::limits::Limits;

/// How many connections over the cap are told so at once, and how long that may take. Any more are
/// just closed.
const TURNED_AWAY: usize = 64;
const TURNING_AWAY: Duration = Duration::from_secs(2);
/// The wait after the system refuses a connection, as it does when it is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// A session that is past its time is refused at once. This only frees its memory.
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

async fn converse(front: Arc<Front>, socket: TcpStream) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let (own, front) = (socket.local_addr()?.ip(), &*front);
    let answer = |request| async move { Ok::<_, Infallible>(front.answer(request, own).await) };
    let socket = TokioIo::new(Timed::new(socket, front.limits.frame_timeout));
    protocol(&front.limits)
        .serve_connection(socket, service_fn(answer))
        .await
        .map_err(io::Error::other)
}

async fn turn_away(front: Arc<Front>, socket: TcpStream) {
    let (limits, cap) = (&*front.limits, front.own_limits.max_connections);
    let answer = |request: http::Request<_>| async move {
        // Closing a socket with unread bytes could destroy the answer on its way.
        let _ =
            front::read(request.into_body(), limits.max_message_bytes as u64, |_, _| {}, limits)
                .await;
        Ok::<_, Infallible>(Rejection::Connections(cap).response(None))
    };
    let telling = protocol(limits)
        .keep_alive(false)
        .serve_connection(TokioIo::new(socket), service_fn(answer));
    let _ = tokio::time::timeout(TURNING_AWAY, telling).await;
}

pub async fn serve(
    server: Server,
    listener: std::net::TcpListener,
    access: Access,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, front) =
        (TcpListener::from_std(listener)?, Arc::new(Front::new(server, access)));
    let (served, turned_away) =
        (semaphore(front.own_limits.max_connections), semaphore(TURNED_AWAY));
    let sessions = front.sessions.clone();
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
        let front = front.clone();
        if let Ok(place) = served.clone().try_acquire_owned() {
            tokio::spawn(async move { drop((converse(front, socket).await, place)) });
        } else if let Ok(place) = turned_away.clone().try_acquire_owned() {
            tokio::spawn(async move { drop((turn_away(front, socket).await, place)) });
        }
    }
}
