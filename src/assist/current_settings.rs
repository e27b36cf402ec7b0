//! A format's settings, kept up to date from the editor's events.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::Value;

use crate::lang::{Event, Host};

/// The latest settings. When they change, the editor's diagnostics are refreshed.
#[derive(Default)]
pub struct CurrentSettings<T> {
    latest: Mutex<Arc<T>>,
    host: OnceLock<Host>,
}

impl<T: PartialEq> CurrentSettings<T> {
    pub fn get(&self) -> Arc<T> {
        self.latest.lock().clone()
    }

    /// Applies an event. `read` takes this format's settings from all of the editor's.
    pub fn notice(&self, event: Event<'_>, read: fn(&Value) -> T) {
        match event {
            Event::Started(host) => drop(self.host.set(host.clone())),
            Event::Settings(all) => {
                let new = Arc::new(read(all));
                let old = std::mem::replace(&mut *self.latest.lock(), new.clone());
                if let Some(host) = self.host.get().filter(|_| old != new) {
                    host.refresh_diagnostics();
                }
            }
            _ => {}
        }
    }
}
