//! The flags that every command accepts, so that one list of them works with any command.

use clap::{Arg, Args};
use log::LevelFilter;

use super::limit_flags::{self, LimitFlags};
use super::logging;
use super::schema_flags::SchemaArgs;
use crate::limits::Limits;

/// Parts of the names of the global flags that apply to any command that reads files.
pub const FILE_FLAGS: &[&str] = &[
    "document-bytes",
    "document-depth",
    "reply",
    "gwdk-bytes",
    "offline",
    "trust-host",
    "catalog",
    "cache-dir",
];

#[derive(Args)]
#[command(args = ["node-ipc", "socket", "pipe"].map(unsupported_transport))]
#[command(args = limit_flags::args(Limits::ALL, &Limits::default()))]
pub struct GlobalArgs {
    /// Serve on standard input and output
    #[arg(long, global = true)]
    pub stdio: bool,
    /// Exit when this process does
    #[arg(long = "clientProcessId", value_name = "PID", global = true)]
    pub client_process_id: Option<u32>,
    /// What to log on standard error
    #[arg(long, value_name = "LEVEL", env = "PLIMSOLL_LOG", global = true)]
    #[arg(value_parser = logging::level_parser(), default_value = "warn")]
    pub log_level: LevelFilter,
    #[command(flatten)]
    pub schemas: SchemaArgs,
    #[arg(skip)]
    pub limits: LimitFlags,
}

/// A hidden flag that always fails with advice. Clients of vscode-json-language-server may pass it.
fn unsupported_transport(flag: &'static str) -> Arg {
    let reject = move |_: &str| Err::<String, _>(format!("plimsoll has no --{flag}; use --stdio"));
    let arg = Arg::new(flag).long(flag).global(true).hide(true);
    arg.num_args(0..=1).default_missing_value("").value_parser(reject)
}

/// For `Command::mut_args`: hides each global flag from a command's help, except `--log-level` and
/// those whose names contain one of the parts in `lists`.
pub fn show_only(lists: &'static [&[&str]]) -> impl Fn(Arg) -> Arg {
    move |arg| {
        let name = arg.get_long().unwrap_or_default();
        let is_listed = lists.iter().copied().flatten().any(|part| name.contains(part));
        let is_shown = !arg.is_global_set() || is_listed || name == "log-level";
        if is_shown { arg } else { arg.hide(true) }
    }
}
