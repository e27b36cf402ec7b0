//! Converts the URLs and paths that users write to URIs.

use std::path::{Path, PathBuf};

use url::Url;

use crate::text::Uri;

/// A URL, unless the text is a path. A drive letter is no scheme.
pub fn absolute(written: &str) -> Option<Url> {
    Url::parse(written).ok().filter(|url| url.scheme().len() > 1)
}

/// A URI that others can be resolved against. Editors leave `#` and `?` in a path unescaped.
pub fn base(uri: &Uri) -> Option<Url> {
    match uri.to_file_path() {
        Some(path) => Url::from_file_path(path).ok(),
        None => absolute(uri.as_str()).filter(|url| !url.cannot_be_a_base()),
    }
}

/// Like [`base`], for a folder: relative references resolve inside it.
pub fn folder_base(folder: &Uri) -> Option<Url> {
    let mut url = base(folder)?;
    url.path_segments_mut().ok()?.pop_if_empty().push("");
    Some(url)
}

/// Resolves a reference against `base`. An invalid one is kept as written, and later fails to load.
pub fn resolve(written: &str, base: impl FnOnce() -> Option<Url>) -> Uri {
    if absolute(written).is_some() {
        return Uri::new(written);
    }
    let has_drive = Url::parse(written).is_ok();
    let url = match has_drive {
        true => absolute(&format!("file:///{written}")),
        false => base().and_then(|base| base.join(written).ok()),
    };
    Uri::new(url.as_ref().map_or(written, Url::as_str))
}

/// The URI of a URL or a path from the command line. A path may end in a fragment, as `a.json#/b`.
pub fn locate(written: &str) -> Uri {
    let (path, fragment) = match written.rfind('#') {
        Some(at) if !Path::new(written).exists() => written.split_at(at),
        _ => (written, ""),
    };
    match std::path::absolute(path).ok().filter(|_| absolute(written).is_none()) {
        Some(path) => Uri::new(&format!("{}{fragment}", Uri::from_file_path(&path).as_str())),
        None => Uri::new(written),
    }
}

/// The path of a `file:` URL, or `None` if it names a host, since opening that would make a
/// connection.
pub fn path_of(url: &Url) -> Option<PathBuf> {
    Uri::new(&url[..url::Position::AfterPath]).to_file_path()
}

/// A URL without its password, for messages and for the cache.
pub fn without_password(url: &Url) -> String {
    let mut url = url.clone();
    let _ = url.set_password(None);
    url.into()
}
