//! The disk as the `.gwdk` language sees it: a thread that keeps its index current, and Go packages.

mod go;
mod scanner;

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

pub(crate) use self::scanner::project_of;
use crate::gwdk::{Disk, Gwdk, ProjectIndex};
use crate::limits::Limits;
use crate::text::Uri;
use crate::workspace::Root;

/// The least time between two scans that nothing asked for.
const MIN_PAUSE: Duration = Duration::from_secs(1);
/// The pause between such scans is at least this many times the length of one, which limits their
/// share of a core.
const PAUSE_PER_WORK: u32 = 100;

/// The `.gwdk` language, with an index of the files on disk.
///
/// Nothing is read, and no thread starts, until a `.gwdk` file is opened or a request needs the index.
pub fn language() -> Gwdk {
    language_within(Root::default())
}

/// Like [`language`], but it reads no file outside `root`.
pub fn language_within(root: Root) -> Gwdk {
    Gwdk::on(LocalDisk(root))
}

struct LocalDisk(Root);

/// Closes the index however its thread ends, so that no request waits for it in vain.
struct CloseOnDrop(Arc<ProjectIndex>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl CloseOnDrop {
    fn serve(self, sandbox: &Root) {
        let mut scanner = scanner::Scanner::default();
        let mut pause = MIN_PAUSE;
        while let Some(request) = self.0.next_scan_request(pause) {
            let start = Instant::now();
            let (scan, reading) = scanner.scan(&request, sandbox);
            // Unchanged files are not read again, so only the time of the walk decides the pause.
            pause = MIN_PAUSE.max(start.elapsed().saturating_sub(reading) * PAUSE_PER_WORK);
            self.0.deliver(request, scan);
        }
    }
}

impl Disk for LocalDisk {
    fn start(&self, index: Arc<ProjectIndex>) {
        let guard = CloseOnDrop(index);
        let sandbox = self.0.clone();
        let serve = move || guard.serve(&sandbox);
        if let Err(error) = thread::Builder::new().name("index".into()).spawn(serve) {
            log::error!("the project index cannot start: {}", error.kind());
        }
    }

    fn is_in_project(&self, folder: &Path) -> bool {
        scanner::project_of(folder, &self.0).is_some()
    }

    fn go_files(
        &self,
        folder: &Path,
        import: Option<&str>,
        limits: &Limits,
        visit: &mut dyn FnMut(&Uri, &str) -> bool,
    ) {
        go::visit_package(folder, import, &self.0, limits, visit);
    }
}
