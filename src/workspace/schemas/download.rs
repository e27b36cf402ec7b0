//! Getting one schema from the cache, the network or the editor.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use url::Url;

use super::cache::{Cache, Damaged, Entry, Head};
use super::failure::{LoadError, quoted};
use super::transfers::{Arrival, Request};
use super::trust::{self, canonical};
use super::{Shared, address, local};
use crate::http::{self, Reply, Validators};
use crate::lang::{Context, Host, Result};
use crate::limits::{Cancel, Limits, STACK_BYTES, lock};
use crate::text::Uri;

const MAX_REDIRECTS: usize = 5;
/// How often one request is made again when its server asks for that.
const MAX_RETRIES: usize = 3;

fn arrival(Entry { head, body, age }: &Entry) -> Result<Arrival, LoadError> {
    let file = local::parse(Uri::new(&head.location), body)?;
    Ok(Arrival { file, fresh_for: head.fresh_for, age: *age })
}

impl Shared {
    pub(super) fn cache(&self) -> Option<Cache> {
        self.options.cache_folder.clone().map(Cache)
    }

    fn entry(&self, url: &Url, limits: &Limits) -> Result<Option<Entry>, Damaged> {
        self.cache().map_or(Ok(None), |cache| cache.get(url, limits.max_schema_bytes))
    }

    pub(super) fn cached(
        &self,
        request: &Request,
        limits: &Limits,
    ) -> Result<Option<Arrival>, Damaged> {
        let Some(url) = &request.url else { return Ok(None) };
        let entry = self.entry(url, limits).inspect_err(|damaged| log::warn!("{damaged}"))?;
        Ok(entry.and_then(|entry| arrival(&entry).ok()))
    }

    /// Starts the requests that are due, each on a thread, and waits as [`Transfers::settle`] does.
    ///
    /// [`Transfers::settle`]: super::transfers::Transfers::settle
    pub(super) fn settle(
        self: &Arc<Self>,
        requests: &[Request],
        wait: (bool, Instant),
        cx: &Context,
    ) -> Result<()> {
        self.transfers.settle(requests, wait, cx, |request, number| {
            let (shared, request) = (self.clone(), request.clone());
            // Others may want it, so it outlives the work that asked for it.
            let cx = Context { cancel: Cancel::default(), deferral: None, ..cx.clone() };
            let thread =
                std::thread::Builder::new().name("download".into()).stack_size(STACK_BYTES);
            thread.spawn(move || shared.transfer(&request, number, &cx)).is_ok()
        })
    }

    fn transfer(self: &Arc<Self>, request: &Request, number: u64, cx: &Context) {
        let get = std::panic::AssertUnwindSafe(|| match &request.url {
            Some(url) => self.download(request, url, cx),
            None => self.ask_editor(&request.uri, &cx.limits),
        });
        let result = std::panic::catch_unwind(get)
            .unwrap_or_else(|_| Err(LoadError::Download("there is a bug in plimsoll".into())));
        log::debug!("transfer {number} {}", if result.is_ok() { "is done" } else { "failed" });
        if self.transfers.finish(request, number, result, &cx.limits) {
            self.local.refresh();
        }
        self.local.host.get().into_iter().for_each(Host::resume);
    }

    fn ask_editor(&self, uri: &Uri, limits: &Limits) -> Result<Arrival, LoadError> {
        let host = self.local.host.get().ok_or(LoadError::NoEditor)?;
        let reply = host.ask("vscode/content", json!([uri]), limits.schema_timeout);
        let reply = reply.map_err(|reason| LoadError::Editor(quoted(&reason)))?;
        let text = reply.as_str().ok_or(LoadError::Editor("its answer is not text".into()))?;
        if text.len() > limits.max_schema_bytes {
            return Err(LoadError::too_large(limits.max_schema_bytes));
        }
        let _turn = lock(&self.parsing);
        let file = local::parse(uri.clone(), text.as_bytes())?;
        Ok(Arrival { file, fresh_for: Duration::MAX, age: Duration::ZERO })
    }

    fn download(
        self: &Arc<Self>,
        request: &Request,
        first: &Url,
        cx: &Context,
    ) -> Result<Arrival, LoadError> {
        let (began, mut url) = (Instant::now(), first.clone());
        let held = self.entry(first, &cx.limits).ok().flatten();
        for _ in 0..=MAX_REDIRECTS {
            let held = held.as_ref().filter(|held| held.head.location == location(&url));
            let validators = held.map(|held| &held.head.validators);
            match self.get(&url, validators, began, &cx.limits)? {
                Reply::Moved(to) => url = self.redirect(request, &url, &to, cx)?,
                Reply::Unchanged { may_store } => {
                    self.keep(
                        |cache| if may_store { cache.touch(first) } else { cache.remove(first) },
                    );
                    let _turn = lock(&self.parsing);
                    return arrival(held.ok_or(LoadError::Missing)?);
                }
                Reply::Content { body, validators, fresh_for, may_store } => {
                    let head = Head { location: location(&url), validators, fresh_for };
                    let entry = Entry { head, body, age: Duration::ZERO };
                    let _turn = lock(&self.parsing);
                    let arrival = arrival(&entry)?;
                    // A network's sign-in page must not take the place of a good copy.
                    if !arrival.file.is_sound() {
                        return Err(LoadError::NotJson);
                    }
                    let room = cx.limits.max_schema_cache_bytes;
                    self.keep(|cache| match may_store {
                        true => cache.put(first, &entry.head, &entry.body, room),
                        false => cache.remove(first),
                    });
                    return Ok(arrival);
                }
            }
        }
        Err(LoadError::TooManyRedirects(MAX_REDIRECTS))
    }

    /// Makes one request of a download that `began`, and repeats it if a busy server asks for a wait
    /// that fits in the time limit. Every connection starts here, under the latest settings.
    fn get(
        &self,
        url: &Url,
        held: Option<&Validators>,
        began: Instant,
        limits: &Limits,
    ) -> Result<Reply, LoadError> {
        let Limits { max_schema_bytes: max_bytes, schema_timeout: time, .. } = *limits;
        let failed = |error| LoadError::of_download(error, max_bytes, time);
        let mut retries = 0;
        loop {
            let settings = self.settings();
            if self.is_offline(&settings) {
                return Err(LoadError::Offline);
            } else if settings.blocks(url) {
                return Err(LoadError::blocked(url));
            }
            let config =
                http::config(&settings.route, url).map_err(|error| failed(error.into()))?;
            let left = time.checked_sub(began.elapsed()).ok_or(LoadError::TimedOut(time))?;
            match http::get(&config.build().new_agent(), url.as_str(), held, left, max_bytes) {
                Err(http::Error::Busy(_, wait))
                    if retries < MAX_RETRIES && wait < time.saturating_sub(began.elapsed()) =>
                {
                    retries += 1;
                    std::thread::sleep(wait);
                }
                reply => return reply.map_err(failed),
            }
        }
    }

    /// A cache that cannot be written costs only a later download.
    fn keep(&self, write: impl FnOnce(&Cache) -> std::io::Result<()>) {
        if let Some(cache) = self.cache()
            && let Err(error) = write(&cache)
        {
            log::warn!(
                "the schema cache in {} cannot be written: {error}. To move it, use --cache-dir",
                cache.0.display()
            );
        }
    }

    /// Where a redirect leads, if that is trusted.
    fn redirect(
        self: &Arc<Self>,
        request: &Request,
        from: &Url,
        to: &str,
        cx: &Context,
    ) -> Result<Url, LoadError> {
        let url = from.join(to).ok().filter(trust::is_web).ok_or(LoadError::BadRedirect)?;
        let (url, settings) = (canonical(&url), self.settings());
        if settings.blocks(&url) {
            return Err(LoadError::Redirected(LoadError::blocked(&url).into()));
        }
        let is_near = address::absolute(request.uri.as_str())
            .is_some_and(|first| request.is_given && trust::is_same_site(&first, &url));
        if is_near || settings.gives(&url) {
            return Ok(url);
        }
        let is_listed = |url: &_| {
            let catalog = (!request.is_catalog).then(|| self.catalog((true, Instant::now()), cx));
            catalog.is_some_and(|catalog| catalog.is_ok_and(|catalog| catalog.lists(url)))
        };
        trust::admit(&url, self.trusted_hosts(&settings), is_listed)
            .ok_or_else(|| LoadError::Redirected(LoadError::untrusted(&url).into()))
    }
}

/// An address as it is shown and stored, which is without a password.
pub fn location(url: &Url) -> String {
    let mut url = url.clone();
    let _ = url.set_password(None);
    url.into()
}
