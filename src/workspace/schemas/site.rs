//! Who controls an address, and so sees the requests for it.
//!
//! That is usually the owner of the host. But on shared storage, such as `s3.amazonaws.com/BUCKET`,
//! anyone can get a path and read its access log, so trust in one path must not spread to the host.

use percent_encoding::percent_decode_str;
use url::Url;

/// How object stores begin their host names, as in `s3.REGION.…`, `s3-REGION.…` and `storage.…`.
const STORAGE_WORDS: [&str; 11] = [
    "s3",
    "storage",
    "object",
    "objects",
    "objectstorage",
    "objectstore",
    "minio",
    "swift",
    "oss",
    "cos",
    "obs",
];

/// Other services whose customers have paths. Each stands for itself and the hosts one label below
/// it, which are its regions. A longer name is one customer's own.
const SHARED_DOMAINS: [&str; 22] = [
    "backblazeb2.com",
    "cloud.google.com",
    "cloudinary.com",
    "cloudsmith.io",
    "contabostorage.com",
    "digitaloceanspaces.com",
    "dropbox.com",
    "dropboxusercontent.com",
    "exo.io",
    "googleapis.com",
    "imagekit.io",
    "linodeobjects.com",
    "script.google.com",
    "sites.google.com",
    "storage.dev",
    "storage.tigris.dev",
    "storjshare.io",
    "vultrobjects.com",
    "web.val.run",
    "webhook.site",
    "yandexcloud.net",
    "your-objectstorage.com",
];

/// What those services put before the owner's name, as in `/download/storage/v1/b/BUCKET`.
const FIXED_SEGMENTS: [&str; 17] = [
    "", "a", "b", "download", "fi", "file", "macros", "n", "p", "public", "raw", "s", "scl",
    "storage", "v0", "v1", "view",
];

fn is_shared(host: &str) -> bool {
    let host = host.trim_end_matches('.');
    let first_word = host.split(['.', '-']).next().unwrap_or_default();
    let parent = host.split_once('.').map_or("", |(_, parent)| parent);
    STORAGE_WORDS.contains(&first_word)
        || SHARED_DOMAINS.iter().any(|&domain| domain == host || domain == parent)
}

/// Whether a path has an encoded `..` segment, with which a server may leave the path's own start.
pub fn may_escape(url: &Url) -> bool {
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    path.split(['/', '\\', ';']).any(|segment| segment == "..")
}

/// The start of the path that names its owner. It is empty if the host does.
pub fn owner_path(url: &Url) -> &str {
    let path = url.path();
    let is_home_page = ["/~", "/%7E", "/%7e"].iter().any(|start| path.starts_with(start));
    if !is_home_page && !url.host_str().is_some_and(is_shared) {
        return "";
    } else if may_escape(url) {
        return path;
    }
    let mut segments = path.split('/');
    let fixed = segments.clone().take_while(|segment| FIXED_SEGMENTS.contains(segment)).count();
    let len: usize = segments.by_ref().take(fixed + 1).map(|segment| segment.len() + 1).sum();
    &path[..len.saturating_sub(1)]
}

/// What all the addresses of one owner start with: the origin, and on a shared host the bucket.
pub fn of(url: &Url) -> String {
    url.origin().ascii_serialization() + owner_path(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(address: &str) -> String {
        of(&format!("https://{address}").parse().unwrap())
    }

    #[test]
    fn on_a_shared_host_each_bucket_is_a_site() {
        for start in [
            "s3.eu-central-1.amazonaws.com/",
            "s3-us-west-2.amazonaws.com/",
            "s3.amazonaws.com//",
            "s3.us-west-004.backblazeb2.com/",
            "f004.backblazeb2.com/file/",
            "storage.googleapis.com/",
            "storage.googleapis.com/download/storage/v1/b/",
            "firebasestorage.googleapis.com/v0/b/",
            "nyc3.digitaloceanspaces.com/",
            "objectstorage.us-ashburn-1.oraclecloud.com/n/",
            "storage.gra.cloud.ovh.net/v1/",
            "script.google.com/macros/s/",
            "university.test/~",
        ] {
            let ours = site(&format!("{start}ours/a.json"));
            assert_eq!(ours, format!("https://{start}ours"));
            assert_eq!(ours, site(&format!("{start}ours/b/c.json")));
            for other in ["ours2/a.json", "ours/../x/a.json", "ours/..%2Fx/a.json", ""] {
                assert_ne!(ours, site(&format!("{start}{other}")), "{start}{other}");
            }
        }
    }

    #[test]
    fn elsewhere_the_host_is_the_site() {
        for host in ["a.s3.amazonaws.com", "a.nyc3.digitaloceanspaces.com", "unpkg.com"] {
            assert_eq!(site(&format!("{host}/a/b.json")), format!("https://{host}"));
        }
    }
}
