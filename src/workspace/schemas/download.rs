//! Getting one schema from the cache, the network or the editor.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use url::Url;

use super::cache::{CacheEntry, CorruptEntry, DiskCache, EntryMetadata};
use super::error::{LoadError, quoted};
use super::sources::Sources;
use super::transfers::{ReceivedFile, TransferRequest};
use super::trust::{self, canonical};
use super::{address, local};
use crate::http::{self, GetResponse, Validators};
use crate::lang::{Context, Host, Result};
use crate::limits::{Cancel, Limits, STACK_BYTES};
use crate::text::Uri;

const MAX_REDIRECTS: usize = 5;
/// How often one request is made again when its server asks for that.
const MAX_RETRIES: usize = 3;

fn parse_entry(CacheEntry { head, body, age }: &CacheEntry) -> Result<ReceivedFile, LoadError> {
    let file = local::parse(Uri::new(&head.location), body)?;
    Ok(ReceivedFile { file, fresh_for: head.fresh_for, age: *age })
}

fn read_entry(
    sources: &Sources,
    url: &Url,
    limits: &Limits,
) -> Result<Option<CacheEntry>, CorruptEntry> {
    sources.cache().map_or(Ok(None), |cache| cache.get(url, limits.max_schema_bytes))
}

/// The copy of a requested file in the disk cache, if there is one.
pub fn cached(
    sources: &Sources,
    request: &TransferRequest,
    limits: &Limits,
) -> Result<Option<ReceivedFile>, CorruptEntry> {
    let Some(url) = &request.url else { return Ok(None) };
    let entry = read_entry(sources, url, limits).inspect_err(|error| log::warn!("{error}"))?;
    Ok(entry.and_then(|entry| parse_entry(&entry).ok()))
}

/// Starts each request that is due on its own thread, and waits as `Transfers::start_and_wait` does.
///
/// `is_listed` says whether the catalog lists a redirect's target, which makes that trusted.
pub fn start_and_wait(
    sources: &Arc<Sources>,
    requests: &[TransferRequest],
    wait: (bool, Instant),
    cx: &Context,
    is_listed: impl Fn(&Url, &Context) -> bool + Clone + Send + 'static,
) -> Result<()> {
    sources.transfers.start_and_wait(requests, wait, cx, |request, number| {
        let download = Download {
            sources: sources.clone(),
            request: request.clone(),
            // Other work may need the file too, so the download is not cancelled with its caller.
            cx: Context { cancel: Cancel::default(), deferral: None, ..cx.clone() },
            is_listed: is_listed.clone(),
        };
        let thread = std::thread::Builder::new().name("download".into()).stack_size(STACK_BYTES);
        thread.spawn(move || download.run(number)).is_ok()
    })
}

/// One transfer, owned by the thread that runs it.
struct Download<F> {
    sources: Arc<Sources>,
    request: TransferRequest,
    cx: Context,
    is_listed: F,
}

impl<F: Fn(&Url, &Context) -> bool> Download<F> {
    fn run(&self, number: u64) {
        let Download { sources, request, cx, .. } = self;
        let get = std::panic::AssertUnwindSafe(|| match &request.url {
            Some(url) => self.download(url, &cx.limits),
            None => self.ask_editor(&request.uri, &cx.limits),
        });
        let result = std::panic::catch_unwind(get)
            .unwrap_or_else(|_| Err(LoadError::Download("there is a bug in plimsoll".into())));
        log::debug!("transfer {number} {}", if result.is_ok() { "is done" } else { "failed" });
        if sources.transfers.finish(request, number, result, &cx.limits) {
            sources.local.refresh();
        }
        sources.local.host.get().into_iter().for_each(Host::resume);
    }

    fn ask_editor(&self, uri: &Uri, limits: &Limits) -> Result<ReceivedFile, LoadError> {
        let host = self.sources.local.host.get().ok_or(LoadError::NoEditor)?;
        let reply = host.ask("vscode/content", json!([uri]), limits.schema_timeout);
        let reply = reply.map_err(|reason| LoadError::Editor(quoted(&reason)))?;
        let text = reply.as_str().ok_or(LoadError::Editor("its answer is not text".into()))?;
        if text.len() > limits.max_schema_bytes {
            return Err(LoadError::too_large(limits.max_schema_bytes));
        }
        let _parsing = self.sources.parsing.lock();
        let file = local::parse(uri.clone(), text.as_bytes())?;
        Ok(ReceivedFile { file, fresh_for: Duration::MAX, age: Duration::ZERO })
    }

    fn download(&self, first: &Url, limits: &Limits) -> Result<ReceivedFile, LoadError> {
        let began = Instant::now();
        let mut url = first.clone();
        let cached_entry = read_entry(&self.sources, first, limits).ok().flatten();
        for _ in 0..=MAX_REDIRECTS {
            let cached_entry = cached_entry
                .as_ref()
                .filter(|entry| entry.head.location == address::without_password(&url));
            let validators = cached_entry.map(|entry| &entry.head.validators);
            match self.get(&url, validators, began, limits)? {
                GetResponse::Moved(to) => url = self.redirect(&url, &to)?,
                GetResponse::Unchanged { may_store } => {
                    self.update_cache(|cache| {
                        if may_store { cache.touch(first) } else { cache.remove(first) }
                    });
                    let _parsing = self.sources.parsing.lock();
                    return parse_entry(cached_entry.ok_or(LoadError::Missing)?);
                }
                GetResponse::Content { body, validators, fresh_for, may_store } => {
                    let head = EntryMetadata {
                        location: address::without_password(&url),
                        validators,
                        fresh_for,
                    };
                    let entry = CacheEntry { head, body, age: Duration::ZERO };
                    let _parsing = self.sources.parsing.lock();
                    let received = parse_entry(&entry)?;
                    // A network's sign-in page must not take the place of a good copy.
                    if !received.file.is_valid() {
                        return Err(LoadError::NotJson);
                    }
                    let max_bytes = limits.max_schema_cache_bytes;
                    self.update_cache(|cache| match may_store {
                        true => cache.put(first, &entry.head, &entry.body, max_bytes),
                        false => cache.remove(first),
                    });
                    return Ok(received);
                }
            }
        }
        Err(LoadError::TooManyRedirects(MAX_REDIRECTS))
    }

    /// Makes one HTTP request for a download that started at `began`. It retries if a busy server
    /// asks for a wait that fits in the time limit. Every connection starts here, under the latest
    /// settings.
    fn get(
        &self,
        url: &Url,
        validators: Option<&Validators>,
        began: Instant,
        limits: &Limits,
    ) -> Result<GetResponse, LoadError> {
        let Limits { max_schema_bytes: max_bytes, schema_timeout: time, .. } = *limits;
        let failed = |error| LoadError::of_download(error, max_bytes, time);
        let mut retries = 0;
        loop {
            let settings = self.sources.settings();
            if self.sources.is_offline(&settings) {
                return Err(LoadError::Offline);
            } else if settings.blocks(url) {
                return Err(LoadError::blocked(url));
            }
            let config =
                http::config(&settings.connection, url).map_err(|error| failed(error.into()))?;
            let left = time.checked_sub(began.elapsed()).ok_or(LoadError::TimedOut(time))?;
            let agent = config.build().new_agent();
            match http::get(&agent, url.as_str(), validators, left, max_bytes) {
                Err(http::RequestError::Busy(_, wait))
                    if retries < MAX_RETRIES && wait < time.saturating_sub(began.elapsed()) =>
                {
                    retries += 1;
                    std::thread::sleep(wait);
                }
                reply => return reply.map_err(failed),
            }
        }
    }

    /// Writes to the disk cache. A failure is only logged, since it costs no more than a later
    /// download.
    fn update_cache(&self, write: impl FnOnce(&DiskCache) -> std::io::Result<()>) {
        if let Some(cache) = self.sources.cache()
            && let Err(error) = write(&cache)
        {
            log::warn!(
                "the schema cache in {} cannot be written: {error}. To move it, use --cache-dir",
                cache.0.display()
            );
        }
    }

    /// Where a redirect leads, if that is trusted.
    fn redirect(&self, from: &Url, to: &str) -> Result<Url, LoadError> {
        let request = &self.request;
        let url = from.join(to).ok().filter(trust::is_web).ok_or(LoadError::BadRedirect)?;
        let url = canonical(&url);
        let settings = self.sources.settings();
        if settings.blocks(&url) {
            return Err(LoadError::Redirected(LoadError::blocked(&url).into()));
        }
        let is_same_site = address::absolute(request.uri.as_str())
            .is_some_and(|first| request.is_user_named && trust::is_same_site(&first, &url));
        if is_same_site || settings.names(&url) {
            return Ok(url);
        }
        let is_listed = |url: &_| !request.is_catalog && (self.is_listed)(url, &self.cx);
        trust::allowed_url(&url, self.sources.trusted_hosts(&settings), is_listed)
            .ok_or_else(|| LoadError::Redirected(LoadError::untrusted(&url).into()))
    }
}
