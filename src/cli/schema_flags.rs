//! The flags that say where schemas may come from.

use std::path::PathBuf;

use clap::Args;
use clap::builder::FalseyValueParser;

use crate::service::Service;
use crate::workspace::schemas::{self, Options, TrustedHost};

#[derive(Args)]
#[command(next_help_heading = "Schemas")]
pub struct SchemaArgs {
    /// Open no connection, and use what is in the cache
    #[arg(long, global = true, env = "PLIMSOLL_OFFLINE", value_parser = FalseyValueParser::new())]
    offline: bool,
    /// Also download from this host, such as example.com or localhost:8080
    #[arg(long, global = true, value_name = "HOST", value_delimiter = ',')]
    trust_host: Vec<TrustedHost>,
    /// The catalog that gives files their schemas, or `none` [default: SchemaStore's]
    #[arg(long, global = true, value_name = "URL|PATH")]
    catalog: Option<String>,
    /// Where downloads are kept [default: plimsoll/schemas in the user's cache]
    #[arg(long, global = true, env = "PLIMSOLL_CACHE_DIR", value_name = "FOLDER")]
    cache_dir: Option<PathBuf>,
}

impl SchemaArgs {
    pub fn options(&self) -> Options {
        let defaults = Options::default();
        let locate = |catalog: &str| (catalog != "none").then(|| schemas::locate(catalog));
        Options {
            offline: self.offline,
            trusted_hosts: self.trust_host.clone(),
            catalog: self.catalog.as_deref().map_or(defaults.catalog, locate),
            cache_folder: self.cache_dir.clone().or(defaults.cache_folder),
            ..defaults
        }
    }

    /// The service for a short-lived command. It waits for downloads, and reads each file only once.
    pub fn command_service(&self) -> Service {
        Service::new(Options { waits: true, looks_once: true, ..self.options() })
    }
}
