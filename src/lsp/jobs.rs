//! Work on snapshots: the table of what the workers have been given.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::Receiver;

use super::workers::{Lane, Workers};
use crate::lang::{Context, Failure};
use crate::limits::{Cancel, Charge, Limits, Meter};
use crate::rpc::{Id, Outgoing, ResponseError};
use crate::text::Uri;

/// Who waits for a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    Request(Id),
    Publish(Uri),
}

/// A job's message, and a line for the editor's log.
pub type Outcome = Result<(Outgoing, Option<String>), ResponseError>;

pub struct Done {
    pub job: u64,
    pub reply: Result<(Outgoing, Charge), ResponseError>,
    /// A hash of the reply, if it is to be published.
    pub hash: u64,
    pub note: Option<String>,
}

impl Done {
    fn failed(job: u64, error: ResponseError) -> Done {
        Done { job, reply: Err(error), hash: 0, note: None }
    }
}

struct Job {
    /// `None` once nobody waits.
    purpose: Option<Purpose>,
    lane: Lane,
    cancel: Cancel,
    document: Option<Uri>,
    /// Bytes that the store has let go and that this job, or one before it, may still hold.
    pinned: usize,
    /// The size of its request, if that is large.
    params: usize,
}

pub struct Jobs {
    limits: Arc<Limits>,
    replies: Meter,
    table: BTreeMap<u64, Job>,
    /// The sum of the jobs' `pinned` and `params`.
    held: usize,
    next: u64,
    workers: Workers<Done>,
}

impl Jobs {
    pub fn new(limits: &Arc<Limits>, replies: &Meter) -> Self {
        Jobs {
            limits: limits.clone(),
            replies: replies.clone(),
            table: BTreeMap::new(),
            held: 0,
            next: 0,
            workers: Workers::new(),
        }
    }

    pub fn done(&self) -> &Receiver<Done> {
        self.workers.done()
    }

    pub fn is_idle(&self) -> bool {
        self.table.is_empty()
    }

    /// Whether another job may start. Snapshots that only jobs still hold count as open documents.
    pub fn has_room(&self, open_bytes: usize) -> bool {
        self.is_idle()
            || (self.table.len() < self.limits.max_pending_requests
                && open_bytes.saturating_add(self.held) <= self.limits.max_open_document_bytes)
    }

    /// Runs `work` on a worker. A panic in it fails this job alone.
    pub fn spawn(
        &mut self,
        purpose: Purpose,
        document: Option<Uri>,
        lane: Lane,
        work: impl FnOnce(Context) -> Outcome + Send + 'static,
    ) {
        let (job, replies) = (self.next, self.replies.clone());
        let cx = Context {
            limits: self.limits.clone(),
            cancel: Cancel::default(),
            asked_at: Some(Instant::now()),
        };
        self.next += 1;
        let (cancel, is_published) = (cx.cancel.clone(), matches!(purpose, Purpose::Publish(_)));
        self.table.insert(
            job,
            Job { purpose: Some(purpose), lane, cancel, document, pinned: 0, params: 0 },
        );
        let task = Box::new(move || {
            replies.wait_for_room();
            let outcome = survive(|| {
                cx.cancel.check().map_err(Failure::from)?;
                work(cx)
            });
            match outcome {
                Ok((reply, note)) => {
                    let mut hasher = DefaultHasher::new();
                    if is_published {
                        hasher.write(&reply.to_vec());
                    }
                    let charge = replies.charge(reply.size());
                    Done { job, reply: Ok((reply, charge)), hash: hasher.finish(), note }
                }
                Err(error) => Done::failed(job, error),
            }
        });
        self.workers.run(lane, task, || {
            let error = ResponseError::new(ResponseError::INTERNAL_ERROR, "No thread could start.");
            Done::failed(job, error)
        });
    }

    /// Stops the job that has this purpose, and drops its outcome. Returns whether there was one.
    pub fn cancel(&mut self, purpose: &Purpose) -> bool {
        let job = self.table.values_mut().find(|job| job.purpose.as_ref() == Some(purpose));
        job.is_some_and(|job| {
            job.cancel.cancel();
            job.purpose.take().is_some()
        })
    }

    /// Counts bytes that a document no longer has until the jobs that may hold them have ended.
    pub fn pin(&mut self, uri: &Uri, bytes: usize) {
        if let Some(job) = self.last_on(uri) {
            job.pinned += bytes;
            self.held += bytes;
        }
    }

    /// Counts the parameters of the request that has just started a job, if one has.
    pub fn pin_params(&mut self, id: &Id, bytes: usize) {
        // The limit on jobs bounds the small ones, which so never wait for room.
        const SMALL_BYTES: usize = 64 * 1024;
        let is_own =
            |job: &&mut Job| matches!(&job.purpose, Some(Purpose::Request(own)) if own == id);
        if let Some(job) =
            self.table.values_mut().next_back().filter(|_| bytes > SMALL_BYTES).filter(is_own)
        {
            self.held = self.held - std::mem::replace(&mut job.params, bytes) + bytes;
        }
    }

    fn last_on(&mut self, uri: &Uri) -> Option<&mut Job> {
        // A job that names no document may hold any.
        self.table.values_mut().rfind(|job| job.document.as_ref().is_none_or(|held| held == uri))
    }

    /// Forgets a job that has ended, and gives who still waits for it.
    pub fn finish(&mut self, job: u64) -> Option<Purpose> {
        let job = self.table.remove(&job)?;
        self.workers.finish(job.lane);
        self.held -= job.pinned + job.params;
        if let Some(uri) = job.document.filter(|_| job.pinned > 0) {
            self.pin(&uri, job.pinned);
        }
        job.purpose
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.table.values().for_each(|job| job.cancel.cancel());
    }
}

/// Turns a panic into an error. Its payload may quote a document, so it is dropped.
pub fn survive<T>(work: impl FnOnce() -> Result<T, ResponseError>) -> Result<T, ResponseError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = "This failed because of a bug in plimsoll. Its log says where.";
        Err(ResponseError::new(ResponseError::INTERNAL_ERROR, message))
    })
}
