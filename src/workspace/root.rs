//! A folder that no read may leave, wherever a path or a symbolic link leads.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// Where files may be read. The default is anywhere.
///
/// ```
/// use plimsoll::workspace::Root;
///
/// let folder = tempfile::tempdir()?;
/// let root = Root::new(folder.path())?;
/// assert!(root.resolve("a/../b.json".as_ref()).is_some_and(|path| path.ends_with("b.json")));
/// assert_eq!(root.resolve("../b.json".as_ref()), None);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Root(Option<Arc<Path>>);

impl Root {
    /// The kind of error for a path that leads outside. Linux gives the same for a confined open.
    pub const OUTSIDE: ErrorKind = ErrorKind::CrossesDevices;

    /// A root that confines reads to `folder`.
    ///
    /// # Errors
    /// If there is no such folder.
    pub fn new(folder: &Path) -> io::Result<Root> {
        let real = Some(folder.canonicalize()?).filter(|real| real.is_dir());
        Ok(Root(Some(real.ok_or(ErrorKind::NotADirectory)?.into())))
    }

    /// The folder, with no link in its path.
    pub fn folder(&self) -> Option<&Path> {
        self.0.as_deref()
    }

    /// Whether `path` leads inside once links are followed. A missing file is judged by the nearest
    /// folder that exists, so that the answer does not tell what exists outside.
    pub fn contains(&self, path: &Path) -> bool {
        self.folder().is_none_or(|root| {
            let nearest = path.ancestors().find(|path| path.symlink_metadata().is_ok());
            nearest.and_then(|path| path.canonicalize().ok()).is_some_and(|it| it.starts_with(root))
        })
    }

    /// Opens a regular file inside, whatever somebody else puts at `path` meanwhile.
    ///
    /// # Errors
    /// [`Root::OUTSIDE`], or [`ErrorKind::InvalidInput`] for a folder, a pipe or a device, or else
    /// the system's.
    pub fn open(&self, path: &Path) -> io::Result<(File, Metadata)> {
        let regular =
            |metadata| Some(metadata).filter(Metadata::is_file).ok_or(ErrorKind::InvalidInput);
        if !self.contains(path) {
            return Err(Root::OUTSIDE.into());
        }
        // Merely opening a device can have an effect.
        regular(path.metadata()?)?;
        let mut options = File::options();
        // A pipe that has taken the file's place would block for ever.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = options.read(true).open(path)?;
        if let Some(root) = self.folder()
            && !real_path(&file, path)?.starts_with(root)
        {
            return Err(Root::OUTSIDE.into());
        }
        let metadata = regular(file.metadata()?)?;
        Ok((file, metadata))
    }

    /// The absolute form of a path that starts at the root, unless it leads outside.
    ///
    /// `..` drops the name before it without a look at the disk, and links stay as they are, since
    /// a file's own name decides its language and its schema.
    pub fn resolve(&self, written: &Path) -> Option<PathBuf> {
        let mut path =
            self.folder().map(Path::to_owned).or_else(|| std::env::current_dir().ok())?;
        for part in written.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = path.pop(),
                _ => path.push(part),
            }
        }
        // Neighbours are looked for in the file's folder, so that must be inside too.
        let is_folder_inside =
            || path.is_dir() || path.parent().is_some_and(|folder| self.contains(folder));
        (self.contains(&path) && is_folder_inside()).then_some(path)
    }
}

/// The real path of an open file. Only Linux reports it directly; elsewhere a link that changes at
/// the right moment can defeat the check.
fn real_path(file: &File, opened_as: &Path) -> io::Result<PathBuf> {
    #[cfg(target_os = "linux")]
    if let Ok(path) =
        std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)))
    {
        return Ok(path);
    }
    let real = opened_as.canonicalize()?;
    let version =
        |metadata: Metadata| (metadata.len(), metadata.modified().ok(), metadata.created().ok());
    let is_same = version(real.symlink_metadata()?) == version(file.metadata()?);
    if is_same { Ok(real) } else { Err(io::Error::other("it changed as it was opened")) }
}
