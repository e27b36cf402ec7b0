//! Work on snapshots: the worker threads, and the table of what they have been given.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use crate::lang::{Context, Failure};
use crate::limits::{Cancel, Limits, Meter, STACK_BYTES};
use crate::rpc::{Id, Outgoing, Queued, ResponseError};
use crate::text::Uri;

/// More threads than cores, so that a quick request does not wait behind long ones.
const MAX_WORKERS: usize = 8;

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
    pub reply: Result<Queued, ResponseError>,
    pub note: Option<String>,
}

struct Job {
    /// `None` once nobody waits.
    purpose: Option<Purpose>,
    cancel: Cancel,
    document: Option<Uri>,
    /// Bytes that the store has let go and that this job, or one before it, may still hold.
    pinned: usize,
    /// The size of its request, if that is large.
    params: usize,
}

type Task = Box<dyn FnOnce() -> Done + Send>;

pub struct Jobs {
    limits: Arc<Limits>,
    replies: Meter,
    table: BTreeMap<u64, Job>,
    next: u64,
    workers: usize,
    // The table's limit bounds both channels.
    tasks: (Sender<Task>, Receiver<Task>),
    done: (Sender<Done>, Receiver<Done>),
}

impl Jobs {
    pub fn new(limits: &Arc<Limits>, replies: &Meter) -> Self {
        Jobs {
            limits: limits.clone(),
            replies: replies.clone(),
            table: BTreeMap::new(),
            next: 0,
            workers: 0,
            tasks: crossbeam_channel::unbounded(),
            done: crossbeam_channel::unbounded(),
        }
    }

    pub fn done(&self) -> &Receiver<Done> {
        &self.done.1
    }

    pub fn is_idle(&self) -> bool {
        self.table.is_empty()
    }

    /// Whether another job may start. Snapshots that only jobs still hold count as open documents.
    pub fn has_room(&self, open_bytes: usize) -> bool {
        let held = self
            .table
            .values()
            .fold(open_bytes, |sum, job| sum.saturating_add(job.pinned + job.params));
        self.is_idle()
            || (self.table.len() < self.limits.max_pending_requests
                && held <= self.limits.max_open_document_bytes)
    }

    /// Runs `work` on a worker. A panic in it fails this job alone.
    pub fn spawn(
        &mut self,
        purpose: Purpose,
        document: Option<Uri>,
        work: impl FnOnce(Context) -> Outcome + Send + 'static,
    ) {
        let (job, replies) = (self.next, self.replies.clone());
        let cx = Context { limits: self.limits.clone(), cancel: Cancel::default() };
        self.next += 1;
        let cancel = cx.cancel.clone();
        self.table
            .insert(job, Job { purpose: Some(purpose), cancel, document, pinned: 0, params: 0 });
        let task: Task = Box::new(move || {
            replies.wait_for_room();
            let outcome = survive(|| {
                cx.cancel.check().map_err(Failure::from)?;
                work(cx)
            });
            match outcome {
                Ok((reply, note)) => Done { job, reply: Ok(Queued::new(reply, &replies)), note },
                Err(error) => Done { job, reply: Err(error), note: None },
            }
        });
        if self.workers < self.table.len().min(MAX_WORKERS) {
            self.add_worker();
        }
        if self.workers > 0 {
            let _ = self.tasks.0.send(task);
        } else {
            let error = ResponseError::new(ResponseError::INTERNAL_ERROR, "No thread could start.");
            let _ = self.done.0.send(Done { job, reply: Err(error), note: None });
        }
    }

    fn add_worker(&mut self) {
        let (tasks, done) = (self.tasks.1.clone(), self.done.0.clone());
        let thread = std::thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
        let spawned = thread.spawn(move || tasks.iter().all(|task| done.send(task()).is_ok()));
        self.workers += usize::from(spawned.is_ok());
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
            job.pinned = job.pinned.saturating_add(bytes);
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
            job.params = bytes;
        }
    }

    fn last_on(&mut self, uri: &Uri) -> Option<&mut Job> {
        // A job that names no document may hold any.
        self.table.values_mut().rfind(|job| job.document.as_ref().is_none_or(|held| held == uri))
    }

    /// Forgets a job that has ended, and gives who still waits for it.
    pub fn finish(&mut self, job: u64) -> Option<Purpose> {
        let job = self.table.remove(&job)?;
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
