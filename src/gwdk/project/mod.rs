//! What the files of a workspace mean to one another. Nothing here reads the disk: texts are passed
//! in.

mod checks;
mod config;
mod cycles;
mod index;
mod name_list;
mod summary;
mod tables;

pub(super) use checks::{COMPOSITION_CYCLE, INCOMPLETE, check};
pub use config::{CONFIG_FILE, Config, is_skipped};
pub(super) use cycles::cycles;
pub(super) use index::Freshness;
pub use index::{Disk, ProjectIndex, ScanRequest};
pub(super) use summary::{NameKey, Summary, Topic};
pub(super) use tables::Project;
pub use tables::{ProjectRoot, Scan};
