//! The table of jobs that have been given to the workers.
//!
//! A job that must wait for a schema or for the settings is *deferred*. It stays in the table but
//! frees its worker, and is run again from the start when a language signals progress or its
//! deadline passes.
//!
//! A job's snapshot keeps old text alive after the store has replaced it. Those bytes are *pinned*:
//! they count against the limit on open documents until every job that might hold them has ended.
//! They are recorded on the newest such job, and move to the next older one when it ends.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::Receiver;

use super::workers::{Priority, Workers};
use crate::lang::{Context, Deferral, Failure};
use crate::limits::{Cancel, Charge, Limits, Meter};
use crate::rpc::{Id, Outgoing, ResponseError};
use crate::text::Uri;

/// Identifies a job by where its result goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobKey {
    Request(Id),
    Publish(Uri),
}

/// A job's message, and a line for the editor's log.
pub type JobOutput = Result<(Outgoing, Option<String>), ResponseError>;

type Work = Box<dyn FnMut(&Context) -> JobOutput + Send>;

/// How one run of a job ended.
pub enum RunResult {
    Finished(FinishedJob),
    Deferred { job: u64, work: Work, deadline: Instant },
}

pub struct FinishedJob {
    job: u64,
    pub reply: Result<(Outgoing, Charge), ResponseError>,
    /// A hash of the reply, if it is to be published.
    pub hash: u64,
    pub log_line: Option<String>,
}

impl FinishedJob {
    fn failed(job: u64, error: ResponseError) -> FinishedJob {
        FinishedJob { job, reply: Err(error), hash: 0, log_line: None }
    }
}

struct JobEntry {
    /// `None` once the job has been cancelled.
    key: Option<JobKey>,
    priority: Priority,
    cx: Context,
    /// Whether [`Jobs::resume`] has been called since its run began.
    was_resumed: bool,
    document: Option<Uri>,
    /// Bytes that the store has released but that this job, or an older one, may still hold.
    pinned_bytes: usize,
    /// The size of its request, if that is large.
    params_bytes: usize,
}

pub struct Jobs {
    limits: Arc<Limits>,
    replies: Meter,
    table: BTreeMap<u64, JobEntry>,
    /// The sum of `pinned_bytes` and `params_bytes` over all jobs.
    retained_bytes: usize,
    next: u64,
    /// The work of the jobs that wait, each with its deadline.
    deferred: BTreeMap<u64, (Work, Instant)>,
    /// No job starts before this time.
    paused_until: Option<Instant>,
    workers: Workers<RunResult>,
}

impl Jobs {
    pub fn new(limits: &Arc<Limits>, replies: &Meter) -> Self {
        Jobs {
            limits: limits.clone(),
            replies: replies.clone(),
            table: BTreeMap::new(),
            retained_bytes: 0,
            next: 0,
            deferred: BTreeMap::new(),
            paused_until: None,
            workers: Workers::new(),
        }
    }

    /// The runs that have ended, each of which goes to [`Jobs::end_run`].
    pub fn runs(&self) -> &Receiver<RunResult> {
        self.workers.done()
    }

    pub fn is_idle(&self) -> bool {
        self.table.is_empty()
    }

    /// Whether another job may start. Snapshots that only jobs still hold count as open documents.
    pub fn has_room(&self, open_bytes: usize) -> bool {
        self.is_idle()
            || (self.table.len() < self.limits.max_pending_requests
                && open_bytes.saturating_add(self.retained_bytes)
                    <= self.limits.max_open_document_bytes)
    }

    /// Runs `work` on a worker. A panic in it fails this job alone.
    pub fn spawn(
        &mut self,
        key: JobKey,
        document: Option<Uri>,
        priority: Priority,
        work: impl FnMut(&Context) -> JobOutput + Send + 'static,
    ) {
        let cx = Context {
            limits: self.limits.clone(),
            cancel: Cancel::default(),
            asked_at: Some(Instant::now()),
            deferral: Some(Arc::new(Deferral::default())),
        };
        let job = self.next;
        self.next += 1;
        let entry = JobEntry {
            key: Some(key),
            priority,
            cx,
            was_resumed: false,
            document,
            pinned_bytes: 0,
            params_bytes: 0,
        };
        self.table.insert(job, entry);
        self.start(job, Box::new(work));
    }

    fn start(&mut self, job: u64, work: Work) {
        self.paused_until.take_if(|until| *until <= Instant::now());
        if let Some(until) = self.paused_until {
            self.deferred.insert(job, (work, until));
            return;
        }
        let Some(entry) = self.table.get_mut(&job) else { return };
        entry.was_resumed = false;
        let cx = entry.cx.clone();
        let replies = self.replies.clone();
        let is_published = matches!(entry.key, Some(JobKey::Publish(_)));
        let task = Box::new(move || run(job, work, &cx, &replies, is_published));
        self.workers.run(entry.priority, task, || {
            let error = ResponseError::new(ResponseError::INTERNAL_ERROR, "No thread could start.");
            RunResult::Finished(FinishedJob::failed(job, error))
        });
    }

    /// Handles the end of a run. Returns the job and its key if it has finished and was not
    /// cancelled.
    pub fn end_run(&mut self, run: RunResult) -> Option<(FinishedJob, JobKey)> {
        let (RunResult::Finished(FinishedJob { job, .. }) | RunResult::Deferred { job, .. }) = run;
        let entry = self.table.get(&job)?;
        self.workers.finish(entry.priority);
        match run {
            RunResult::Finished(done) => return Some((done, self.finish(job)?)),
            RunResult::Deferred { .. } if entry.key.is_none() => drop(self.finish(job)),
            // What the job waits for may have arrived while it was running.
            RunResult::Deferred { work, .. } if entry.was_resumed => self.start(job, work),
            RunResult::Deferred { work, deadline, .. } => {
                _ = self.deferred.insert(job, (work, deadline))
            }
        }
        None
    }

    /// Runs every deferred job again, because what it waits for may have come.
    pub fn resume(&mut self) {
        self.table.values_mut().for_each(|job| job.was_resumed = true);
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

    /// Cancels the job with this key and discards its result. Returns whether there was such a job.
    pub fn cancel(&mut self, key: &JobKey) -> bool {
        let found = self.table.iter_mut().find(|(_, job)| job.key.as_ref() == Some(key));
        let Some((&job, entry)) = found else { return false };
        entry.cx.cancel.cancel();
        entry.key = None;
        if self.deferred.remove(&job).is_some() {
            self.finish(job);
        }
        true
    }

    /// Keeps counting `bytes` of a document's old text until the jobs that may hold them have
    /// ended.
    pub fn pin(&mut self, uri: &Uri, bytes: usize) {
        if let Some(job) = self.last_job_on(uri) {
            job.pinned_bytes += bytes;
            self.retained_bytes += bytes;
        }
    }

    /// Counts a request's parameters until its job ends, if the request has just started a job.
    pub fn pin_params(&mut self, id: &Id, bytes: usize) {
        // Small parameters are not counted, so they never wait for room. The limit on jobs bounds
        // them.
        const SMALL_BYTES: usize = 64 * 1024;
        let is_own =
            |job: &&mut JobEntry| matches!(&job.key, Some(JobKey::Request(own)) if own == id);
        if bytes > SMALL_BYTES
            && let Some(job) = self.table.values_mut().next_back().filter(is_own)
        {
            self.retained_bytes += bytes;
            self.retained_bytes -= std::mem::replace(&mut job.params_bytes, bytes);
        }
    }

    fn last_job_on(&mut self, uri: &Uri) -> Option<&mut JobEntry> {
        // A job that names no document may hold any.
        self.table.values_mut().rfind(|job| job.document.as_ref().is_none_or(|own| own == uri))
    }

    /// Removes a job that has ended, and returns its key unless it was cancelled.
    fn finish(&mut self, job: u64) -> Option<JobKey> {
        let job = self.table.remove(&job)?;
        self.retained_bytes -= job.pinned_bytes + job.params_bytes;
        if let Some(uri) = job.document.filter(|_| job.pinned_bytes > 0) {
            self.pin(&uri, job.pinned_bytes);
        }
        job.key
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.table.values().for_each(|job| job.cx.cancel.cancel());
    }
}

/// Runs a job once, on a worker.
fn run(job: u64, mut work: Work, cx: &Context, replies: &Meter, is_published: bool) -> RunResult {
    replies.wait_for_room();
    let outcome = catch_panic(|| {
        cx.cancel.check().map_err(Failure::from)?;
        work(cx)
    });
    if let Some(deadline) = cx.deferral.as_ref().and_then(|deferral| deferral.take_deadline()) {
        return RunResult::Deferred { job, work, deadline };
    }
    RunResult::Finished(match outcome {
        Ok((reply, log_line)) => {
            let mut hasher = DefaultHasher::new();
            if is_published {
                hasher.write(&reply.to_vec());
            }
            let charge = replies.charge(reply.size());
            FinishedJob { job, reply: Ok((reply, charge)), hash: hasher.finish(), log_line }
        }
        Err(error) => FinishedJob::failed(job, error),
    })
}

/// Turns a panic into an error. Its payload may quote a document, so it is dropped.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, ResponseError>) -> Result<T, ResponseError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = "This failed because of a bug in plimsoll. Its log says where.";
        Err(ResponseError::new(ResponseError::INTERNAL_ERROR, message))
    })
}
