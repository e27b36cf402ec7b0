//! Finding the document that keeps making a language server fail.
//!
//! A server rarely says why it failed, and there are only five restarts to find out in. The guard
//! records the last message about each open document, and whether the server has answered it, with a
//! response or with diagnostics. A document is blamed in one of four ways:
//!
//! - **Its text fails the server.** At each failure, the documents with a recent unanswered message are
//!   *suspects*; if there are none, all with a recent message are. Once a document has been a suspect
//!   twice in a row, the next server gets the documents in *stages*: first the others, then the suspects
//!   a few at a time. Each stage lasts longer than the last server took to fail, and the editor's messages
//!   wait. A failure narrows the suspects to that stage, and blames a document that is alone in it.
//! - **Its text fails the server slowly**, so that stages would keep the editor waiting too long. It is
//!   blamed when it alone has gone unanswered for a long time at three failures in a row.
//! - **A request or a change fails the server**, and opening the document does not. It is blamed when the
//!   same method on it is the oldest unanswered message at three failures, and never worked in between.
//! - **It was blamed before**, and the server fails soon after it is given the document again.
//!
//! A server that was killed from outside says nothing about its documents, unless it usually publishes
//! diagnostics and had not done so.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::guard::backoff::WINDOW;
use crate::guard::documents::PUBLISH_DIAGNOSTICS;
use crate::guard::inspect;
use crate::rpc::{Envelope, Id};
use crate::store::Store;
use crate::store::sync::DID_OPEN;
use crate::text::Uri;

/// How many failures in a row it takes to blame a document.
const FAILURES: u32 = 3;
/// How soon after a message a failure must come to make its document a suspect.
const RECENT: Duration = Duration::from_secs(10);
/// What a stage lasts besides the time to fail. It is longer than the memory's sampling interval.
const STAGE_MARGIN: Duration = Duration::from_millis(250);
/// The suspects get as many stages as fit in this time, from two to [`MAX_STAGES`].
const STAGES_TIME: Duration = Duration::from_secs(15);
const MAX_STAGES: usize = 12;

/// The last message about a document.
struct Sent {
    method: String,
    id: Option<Id>,
    at: Instant,
    /// When the first message was sent that the server has not answered since.
    unanswered_since: Option<Instant>,
}

impl Sent {
    fn is_unanswered(&self) -> bool {
        self.unanswered_since.is_some()
    }
}

#[derive(Default)]
pub struct Suspects {
    sent: HashMap<Uri, Sent>,
    has_published: bool,
    /// The suspects, likeliest first, each with how many failures in a row it has been one for.
    suspects: Vec<(Uri, u32)>,
    /// When the last failure was, and how long after the first suspect's message.
    last_failure: Option<(Instant, Duration)>,
    /// The suspects that the server has just been given.
    pub stage: Option<Vec<Uri>>,
    /// The document and method of the oldest unanswered message, and at how many failures in a row.
    streak: Option<(Uri, String, u32)>,
    /// The documents that had long gone unanswered at the last failure, and at how many in a row.
    overdue: HashMap<Uri, u32>,
    /// The documents that have been blamed, each with when a server was next given it.
    blamed: HashMap<Uri, Option<Instant>>,
}

impl Suspects {
    /// Records a message that names a document, which the server has open afterwards or not.
    pub fn on_client_message(&mut self, envelope: &Envelope, is_open: bool) {
        let (Some(uri), Some(method)) = (&envelope.uri, &envelope.method) else { return };
        if is_open {
            self.on_sent(uri, method, envelope.id.clone());
        } else {
            self.sent.remove(uri);
        }
    }

    pub fn on_sent(&mut self, uri: &Uri, method: &str, id: Option<Id>) {
        let at = Instant::now();
        self.blamed.get_mut(uri).map(|retried_at| retried_at.get_or_insert(at));
        let unanswered_since = self.sent.get(uri).and_then(|it| it.unanswered_since).or(Some(at));
        self.sent.insert(uri.clone(), Sent { method: method.into(), id, at, unanswered_since });
    }

    pub fn on_server_message(&mut self, envelope: &Envelope, body: &[u8]) {
        let uri = if envelope.method.as_deref() == Some(PUBLISH_DIAGNOSTICS) {
            self.has_published = true;
            let uri = inspect::get::<Uri>(body, &["params", "uri"]);
            uri.filter(|uri| self.sent.get(uri).is_some_and(|sent| sent.id.is_none()))
        } else {
            let asked = |id| self.sent.iter().find(|(_, sent)| sent.id.as_ref() == Some(id));
            envelope.answered_id().and_then(asked).map(|(uri, _)| uri.clone())
        };
        if let Some(uri) = uri
            && let Some(sent) = self.sent.get_mut(&uri)
        {
            sent.unanswered_since = None;
            self.streak.take_if(|(other, method, _)| *other == uri && *method == sent.method);
        }
    }

    /// Once one document has been blamed, the server is known to fail on documents, and it takes less.
    fn failures_needed(&self) -> u32 {
        FAILURES - u32::from(!self.blamed.is_empty())
    }

    /// Records a failure. If a document is to blame, gives it, and whether it was blamed before.
    pub fn on_failure(&mut self, was_killed: bool) -> Option<(Uri, bool)> {
        if self.last_failure.is_some_and(|(at, _)| at.elapsed() > WINDOW) {
            (self.suspects, self.streak, self.overdue) = Default::default();
        }
        let mut sent = Vec::from_iter(self.sent.drain());
        sent.sort_by_key(|(_, sent)| sent.at);
        sent.retain(|(_, sent)| !was_killed || (sent.is_unanswered() && self.has_published));

        let is_retried = |(uri, sent): &&(Uri, Sent)| {
            let retried_at = self.blamed.get(uri).copied().flatten();
            retried_at.is_some_and(|at| at.elapsed() < RECENT || Some(at) == sent.unanswered_since)
        };
        if let Some((uri, _)) = sent.iter().find(is_retried) {
            return Some((self.blame(uri.clone()), true));
        }
        let stage = self.stage.take();
        if stage.is_none()
            && let Some(uri) = self.count_overdue(&sent).or(self.extend_streak(if was_killed {
                &[]
            } else {
                &sent
            }))
        {
            return Some((self.blame(uri), false));
        }
        self.update_suspects(sent, stage.as_deref());
        match &self.suspects[..] {
            [(uri, failures)] if stage.is_some() && *failures >= self.failures_needed() => {
                Some((self.blame(uri.clone()), false))
            }
            _ => None,
        }
    }

    /// Counts a failure against the documents that have long gone unanswered, and gives the only one
    /// that has had enough.
    fn count_overdue(&mut self, sent: &[(Uri, Sent)]) -> Option<Uri> {
        let is_overdue = |sent: &Sent| {
            (self.has_published || sent.id.is_some())
                && sent.unanswered_since.is_some_and(|since| since.elapsed() >= RECENT)
        };
        let overdue = sent.iter().filter(|(_, sent)| is_overdue(sent));
        let failures = |uri| self.overdue.get(uri).map_or(1, |failures| failures + 1);
        self.overdue = overdue.map(|(uri, _)| (uri.clone(), failures(uri))).collect();
        let mut enough = self.overdue.iter().filter(|(_, failures)| **failures >= FAILURES);
        enough.next().filter(|_| enough.next().is_none()).map(|(uri, _)| uri.clone())
    }

    /// Counts a failure against the oldest unanswered request or change, and gives its document if that
    /// makes enough.
    fn extend_streak(&mut self, sent: &[(Uri, Sent)]) -> Option<Uri> {
        let awaits_answer =
            |it: &Sent| it.id.is_some() || (self.has_published && it.method != DID_OPEN);
        let oldest = sent.iter().find(|(_, sent)| sent.is_unanswered() && awaits_answer(sent));
        let before = self.streak.take();
        let (uri, Sent { method, .. }) = oldest?;
        let same = before.filter(|(other, other_method, _)| other == uri && other_method == method);
        let failures = same.map_or(1, |(.., failures)| failures + 1);
        self.streak = Some((uri.clone(), method.clone(), failures));
        (failures >= FAILURES).then(|| uri.clone())
    }

    /// Chooses the suspects of a failure from the documents in `sent`, which are oldest first.
    fn update_suspects(&mut self, mut sent: Vec<(Uri, Sent)>, stage: Option<&[Uri]>) {
        match stage {
            Some(stage) => sent.retain(|(uri, _)| stage.contains(uri)),
            None => sent.retain(|(_, sent)| sent.at.elapsed() < RECENT),
        }
        let has_unanswered = sent.iter().any(|(_, sent)| sent.is_unanswered());
        if has_unanswered && stage.is_none() {
            sent.retain(|(_, sent)| sent.is_unanswered());
        }
        let delay = sent.first().map(|(_, sent)| sent.at.elapsed()).unwrap_or_default();
        self.last_failure = Some((Instant::now(), delay));
        // A server that answers in order stopped at the oldest. Otherwise the newest is the likeliest.
        if !(has_unanswered && self.has_published) {
            sent.reverse();
        }
        let ranked = self.suspects.drain(..).enumerate();
        let before = HashMap::<_, _>::from_iter(
            ranked.map(|(rank, (uri, failures))| (uri, (rank, failures))),
        );
        sent.sort_by_key(|(uri, _)| before.get(uri).map_or(usize::MAX, |(rank, _)| *rank));
        let failures = |uri: &Uri| before.get(uri).map_or(1, |(_, failures)| failures + 1);
        self.suspects = sent.iter().map(|(uri, _)| (uri.clone(), failures(uri))).collect();
    }

    fn blame(&mut self, uri: Uri) -> Uri {
        (self.suspects, self.stage, self.streak, self.overdue) = Default::default();
        if self.blamed.len() >= Store::MAX_REFUSED {
            self.blamed.clear();
        }
        self.blamed.insert(uri.clone(), None);
        uri
    }

    /// The stages in which the next server is to get the suspects, and how long each lasts, if it is time.
    pub fn stages(&self) -> Option<(Vec<Vec<Uri>>, Duration)> {
        let needed = self.failures_needed();
        let (_, delay) =
            self.last_failure.filter(|_| self.suspects.iter().any(|it| it.1 + 1 >= needed))?;
        let time = delay + delay / 4 + STAGE_MARGIN;
        let count = (STAGES_TIME.div_duration_f64(time) as usize).clamp(2, MAX_STAGES);
        let uris = Vec::from_iter(self.suspects.iter().map(|(uri, _)| uri.clone()));
        let (likeliest, rest) = uris.split_first()?;
        let rest = rest.chunks(rest.len().div_ceil(count - 1).max(1)).map(Vec::from);
        Some(([vec![likeliest.clone()]].into_iter().chain(rest).collect(), time))
    }

    /// Records that the server has survived every stage.
    pub fn clear(&mut self) {
        (self.suspects, self.stage) = Default::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A failure that comes long after these documents were opened, and left unanswered.
    fn fail_slowly(suspects: &mut Suspects, uris: &[&str]) -> Option<(Uri, bool)> {
        uris.iter().for_each(|uri| suspects.on_sent(&Uri::new(uri), DID_OPEN, None));
        for sent in suspects.sent.values_mut() {
            sent.at -= RECENT;
            sent.unanswered_since = Some(sent.at);
        }
        suspects.on_failure(false)
    }

    #[test]
    fn a_slow_failure_is_blamed_on_the_one_document_that_is_never_answered() {
        let mut suspects = Suspects { has_published: true, ..Suspects::default() };
        for uris in [&["a", "b"][..], &["a", "b", "c"], &["a", "b", "c"]] {
            assert_eq!(fail_slowly(&mut suspects, uris), None);
            assert!(suspects.stages().is_none(), "the editor would wait too long");
        }
        assert_eq!(fail_slowly(&mut suspects, &["b", "d"]), Some((Uri::new("b"), false)));

        let mut silent = Suspects::default();
        assert!((0..5).all(|_| fail_slowly(&mut silent, &["a"]).is_none()));
    }
}
