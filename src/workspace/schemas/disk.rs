//! Reading a file that someone else named, and telling later whether it has changed.

use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use super::failure::LoadError;

/// Two writes this close together can leave a file with one modification time.
const CLOCK_GRAIN: Duration = Duration::from_millis(50);

/// The bytes of a regular file. A pipe or a device could block for ever, so none is opened.
pub fn read(path: &Path, max_bytes: usize) -> Result<Vec<u8>, LoadError> {
    let about = path.metadata()?;
    if !about.is_file() {
        return Err(LoadError::NotAFile);
    }
    if about.len() > max_bytes as u64 {
        return Err(LoadError::too_large(max_bytes));
    }
    // The kernel's own files pass for regular and empty, and reading some of them never ends.
    let mut bytes = Vec::with_capacity(about.len() as usize);
    File::open(path)?.take(about.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether `path` leads into `root` once links are followed. A missing file is judged by the
/// nearest folder that exists, so that the answer does not tell what exists outside.
pub fn is_inside(path: &Path, root: &Path) -> bool {
    let nearest = path.ancestors().find(|path| path.symlink_metadata().is_ok());
    let real = nearest.and_then(|path| path.canonicalize().ok());
    real.zip(root.canonicalize().ok()).is_some_and(|(real, root)| real.starts_with(root))
}

#[derive(Debug, PartialEq, Eq)]
struct Marks {
    length: u64,
    modified: Option<SystemTime>,
    /// These catch a replacement that keeps the time, and a change of permissions.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Marks {
    fn of(path: &Path) -> Option<Marks> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().filter(Metadata::is_file).map(|about| Marks {
            length: about.len(),
            modified: about.modified().ok(),
            #[cfg(unix)]
            inode: (about.ino(), about.ctime(), about.ctime_nsec()),
        })
    }

    fn is_recent(&self) -> bool {
        self.modified.and_then(|time| time.elapsed().ok()).is_some_and(|age| age < CLOCK_GRAIN)
    }
}

/// A file as it was when it was read, or the lack of one.
#[derive(Debug)]
pub struct Stamp {
    path: PathBuf,
    marks: Option<Marks>,
    /// The hash of a file that had only just been written, when its marks prove nothing.
    content: Option<u64>,
    is_confirmed: AtomicBool,
}

pub fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

impl Stamp {
    /// Stamps a file and then gets its bytes from `read`, so that no change falls between the two.
    pub fn around(
        path: PathBuf,
        read: impl FnOnce(&Path) -> Result<Vec<u8>, LoadError>,
    ) -> (Stamp, Result<Vec<u8>, LoadError>) {
        let marks = Marks::of(&path);
        let is_recent = marks.as_ref().is_some_and(Marks::is_recent);
        let bytes = read(&path);
        let content = bytes.as_deref().ok().filter(|_| is_recent).map(hash);
        (Stamp { path, marks, content, is_confirmed: AtomicBool::new(false) }, bytes)
    }

    pub fn holds(&self) -> bool {
        if Marks::of(&self.path) != self.marks {
            return false;
        }
        let (Some(marks), Some(content)) = (&self.marks, self.content) else { return true };
        if self.is_confirmed.load(Relaxed) {
            return true;
        }
        let is_final = !marks.is_recent();
        let is_same = read(&self.path, marks.length as usize).is_ok_and(|it| hash(&it) == content);
        self.is_confirmed.store(is_same && is_final, Relaxed);
        is_same
    }
}
