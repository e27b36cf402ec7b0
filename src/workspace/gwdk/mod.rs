//! The disk as the `.gwdk` language sees it: a thread that keeps its index current, and Go packages.

mod go;
mod survey;

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

pub(crate) use self::survey::project_of;
use crate::gwdk::{Disk, Gwdk, Index};
use crate::limits::Limits;
use crate::text::Uri;
use crate::workspace::Root;

/// The least time between two surveys that nothing asked for.
const MIN_PAUSE: Duration = Duration::from_secs(1);
/// Such surveys take at most one part in this many of a core.
const PAUSE_PER_WORK: u32 = 100;

/// The `.gwdk` language, with an index of the files on disk.
///
/// Nothing is read, and no thread starts, until a `.gwdk` file is opened or a request needs the index.
pub fn language() -> Gwdk {
    language_within(Root::default())
}

/// The same, for which there are no files outside `root`.
pub fn language_within(root: Root) -> Gwdk {
    Gwdk::on(LocalDisk(root))
}

struct LocalDisk(Root);

/// Closes the index however its thread ends, so that no request waits for it in vain.
struct Surveyed(Arc<Index>);

impl Drop for Surveyed {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Surveyed {
    fn serve(self, reach: &Root) {
        let (mut surveyor, mut pause) = (survey::Surveyor::default(), MIN_PAUSE);
        while let Some(order) = self.0.next_order(pause) {
            let start = Instant::now();
            let (survey, reading) = surveyor.survey(&order, reach);
            // Reading is not repeated while files stay the same, so only the walk sets the pace.
            pause = MIN_PAUSE.max(start.elapsed().saturating_sub(reading) * PAUSE_PER_WORK);
            self.0.deliver(order, survey);
        }
    }
}

impl Disk for LocalDisk {
    fn start(&self, index: Arc<Index>) {
        let (surveyed, reach) = (Surveyed(index), self.0.clone());
        let serve = move || surveyed.serve(&reach);
        if let Err(error) = thread::Builder::new().name("index".into()).spawn(serve) {
            log::error!("the project index cannot start: {}", error.kind());
        }
    }

    fn is_in_project(&self, folder: &Path) -> bool {
        survey::project_of(folder, &self.0).is_some()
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
