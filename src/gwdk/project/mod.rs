//! What the files of a workspace say of one another. Texts are handed in: nothing here reads a disk.

mod checks;
mod config;
mod index;
mod summary;
mod tables;

pub(super) use checks::{COMPOSITION_CYCLE, INCOMPLETE, check, cycles};
pub use config::{CONFIG_FILE, Config, is_skipped};
pub(super) use index::Freshness;
pub use index::{Disk, Index, Order};
pub(super) use summary::{Key, MAX_NAME_BYTES, Summary, Topic};
pub(super) use tables::Project;
pub use tables::{Root, Survey};
