//! Work on snapshots: the table of what the workers have been given.
//!
//! A job that must wait, for a schema or for the settings, is deferred: it keeps its place in the table
//! but no worker, and is run again from the start when there is news or its deadline passes.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::Receiver;

use super::workers::{Lane, Workers};
use crate::lang::{Context, Deferral, Failure};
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

type Work = Box<dyn FnMut(&Context) -> Outcome + Send>;

/// How one run of a job ended.
pub enum Run {
    Done(Done),
    Deferred { job: u64, work: Work, deadline: Instant },
}

pub struct Done {
    job: u64,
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
    cx: Context,
    /// Whether [`Jobs::resume`] has been called since its run began.
    has_news: bool,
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
    /// The work of the jobs that wait, each with its deadline.
    deferred: BTreeMap<u64, (Work, Instant)>,
    /// No job starts before this time.
    paused_until: Option<Instant>,
    workers: Workers<Run>,
}

impl Jobs {
    pub fn new(limits: &Arc<Limits>, replies: &Meter) -> Self {
        Jobs {
            limits: limits.clone(),
            replies: replies.clone(),
            table: BTreeMap::new(),
            held: 0,
            next: 0,
            deferred: BTreeMap::new(),
            paused_until: None,
            workers: Workers::new(),
        }
    }

    /// The runs that have ended, each of which goes to [`Jobs::end_run`].
    pub fn runs(&self) -> &Receiver<Run> {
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
        work: impl FnMut(&Context) -> Outcome + Send + 'static,
    ) {
        let cx = Context {
            limits: self.limits.clone(),
            cancel: Cancel::default(),
            asked_at: Some(Instant::now()),
            deferral: Some(Arc::new(Deferral::default())),
        };
        let job = self.next;
        self.next += 1;
        self.table.insert(
            job,
            Job {
                purpose: Some(purpose),
                lane,
                cx,
                has_news: false,
                document,
                pinned: 0,
                params: 0,
            },
        );
        self.start(job, Box::new(work));
    }

    fn start(&mut self, job: u64, work: Work) {
        self.paused_until.take_if(|until| *until <= Instant::now());
        if let Some(until) = self.paused_until {
            self.deferred.insert(job, (work, until));
            return;
        }
        let Some(entry) = self.table.get_mut(&job) else { return };
        entry.has_news = false;
        let (cx, replies) = (entry.cx.clone(), self.replies.clone());
        let is_published = matches!(entry.purpose, Some(Purpose::Publish(_)));
        let task = Box::new(move || run(job, work, &cx, &replies, is_published));
        self.workers.run(entry.lane, task, || {
            let error = ResponseError::new(ResponseError::INTERNAL_ERROR, "No thread could start.");
            Run::Done(Done::failed(job, error))
        });
    }

    /// Takes in a run that has ended. If the job is done and someone waits for it, gives both.
    pub fn end_run(&mut self, run: Run) -> Option<(Done, Purpose)> {
        let (Run::Done(Done { job, .. }) | Run::Deferred { job, .. }) = run;
        let entry = self.table.get(&job)?;
        self.workers.finish(entry.lane);
        match run {
            Run::Done(done) => return Some((done, self.finish(job)?)),
            Run::Deferred { .. } if entry.purpose.is_none() => drop(self.finish(job)),
            // What it waits for may have come after it looked.
            Run::Deferred { work, .. } if entry.has_news => self.start(job, work),
            Run::Deferred { work, deadline, .. } => {
                drop(self.deferred.insert(job, (work, deadline)))
            }
        }
        None
    }

    /// Runs every deferred job again, because what it waits for may have come.
    pub fn resume(&mut self) {
        self.table.values_mut().for_each(|job| job.has_news = true);
        for (job, (work, _)) in std::mem::take(&mut self.deferred) {
            self.start(job, work);
        }
    }

    /// The first deadline of any deferred job.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.deferred.values().map(|(_, deadline)| *deadline).min()
    }

    /// Runs the deferred jobs whose deadlines have passed.
    pub fn resume_overdue(&mut self, now: Instant) {
        let overdue = self.deferred.extract_if(.., |_, (_, deadline)| *deadline <= now);
        for (job, (work, _)) in Vec::from_iter(overdue) {
            self.start(job, work);
        }
    }

    /// Defers the jobs that would start before `deadline`, until then or [`Jobs::unpause`].
    pub fn pause(&mut self, deadline: Instant) {
        self.paused_until = Some(deadline);
    }

    pub fn unpause(&mut self) {
        if self.paused_until.take().is_some() {
            self.resume();
        }
    }

    /// Stops the job that has this purpose, and drops its outcome. Returns whether there was one.
    pub fn cancel(&mut self, purpose: &Purpose) -> bool {
        let found = self.table.iter_mut().find(|(_, job)| job.purpose.as_ref() == Some(purpose));
        let Some((&job, entry)) = found else { return false };
        entry.cx.cancel.cancel();
        entry.purpose = None;
        if self.deferred.remove(&job).is_some() {
            self.finish(job);
        }
        true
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
    fn finish(&mut self, job: u64) -> Option<Purpose> {
        let job = self.table.remove(&job)?;
        self.held -= job.pinned + job.params;
        if let Some(uri) = job.document.filter(|_| job.pinned > 0) {
            self.pin(&uri, job.pinned);
        }
        job.purpose
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.table.values().for_each(|job| job.cx.cancel.cancel());
    }
}

/// Runs a job once, on a worker.
fn run(job: u64, mut work: Work, cx: &Context, replies: &Meter, is_published: bool) -> Run {
    replies.wait_for_room();
    let outcome = survive(|| {
        cx.cancel.check().map_err(Failure::from)?;
        work(cx)
    });
    if let Some(deadline) = cx.deferral.as_ref().and_then(|deferral| deferral.take_deadline()) {
        return Run::Deferred { job, work, deadline };
    }
    Run::Done(match outcome {
        Ok((reply, note)) => {
            let mut hasher = DefaultHasher::new();
            if is_published {
                hasher.write(&reply.to_vec());
            }
            let charge = replies.charge(reply.size());
            Done { job, reply: Ok((reply, charge)), hash: hasher.finish(), note }
        }
        Err(error) => Done::failed(job, error),
    })
}

/// Turns a panic into an error. Its payload may quote a document, so it is dropped.
pub fn survive<T>(work: impl FnOnce() -> Result<T, ResponseError>) -> Result<T, ResponseError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = "This failed because of a bug in plimsoll. Its log says where.";
        Err(ResponseError::new(ResponseError::INTERNAL_ERROR, message))
    })
}
