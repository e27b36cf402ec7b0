//! A flag for each limit, built from the tables in [`crate::limits`]. They appear in `--help` but
//! not in `-h`.

use std::collections::HashMap;
use std::time::Duration;

use clap::{Arg, ArgMatches, value_parser};

use crate::limits::{Limit, Limits, Size, Unit};

/// The flags for `table`, whose help shows `defaults`. A command that has different defaults
/// declares the flags again.
pub fn args<T>(table: &[Limit<T>], defaults: &T) -> impl Iterator<Item = Arg> {
    table.iter().map(move |limit| {
        let arg = Arg::new(limit.flag).long(limit.flag).global(true).help_heading("Limits");
        let default = (limit.get)(defaults);
        let (arg, default) = match limit.unit {
            Unit::Bytes => {
                let size = |text: &str| text.parse().map(|Size(bytes)| bytes);
                (arg.value_name("SIZE").value_parser(size), Size(default).to_string())
            }
            Unit::Count => {
                (arg.value_name("N").value_parser(value_parser!(u64)), default.to_string())
            }
            Unit::Time => {
                (arg.value_name("SECONDS").value_parser(timeout), (default / 1000).to_string())
            }
        };
        arg.hide_short_help(true)
            .help(format!("{} [default: {default}]", limit.about.trim_end_matches('.')))
    })
}

/// Replaces the description in a limit flag's help, and keeps the default that follows it.
pub fn reworded(flag: Arg, about: &str) -> Arg {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    flag.help([about, help.find(" [default").map_or("", |at| &help[at..])].concat())
}

pub fn millis(seconds: &str) -> Result<u64, &'static str> {
    let time = seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let millis = time.and_then(|time| time.as_millis().try_into().ok());
    millis.ok_or("a time is a number of seconds, such as 30 or 0.5")
}

fn timeout(seconds: &str) -> Result<u64, &'static str> {
    Some(millis(seconds)?).filter(|&millis| millis > 0).ok_or("this time must be positive")
}

/// The values of the limit flags that were given, by the flag's name.
#[derive(Clone, Default)]
pub struct LimitFlags(HashMap<String, u64>);

impl LimitFlags {
    pub fn read(mut matches: &ArgMatches) -> Self {
        // The innermost command sees the global flags as well as its own.
        while let Some((_, inner)) = matches.subcommand() {
            matches = inner;
        }
        let value = |id: &str| Some((id.to_owned(), *matches.try_get_one(id).ok()??));
        LimitFlags(matches.ids().filter_map(|id| value(id.as_str())).collect())
    }

    /// Returns `defaults` with each limit of `table` that was given set to its value.
    pub fn apply<T>(&self, table: &[Limit<T>], mut defaults: T) -> T {
        for limit in table {
            if let Some(&value) = self.0.get(limit.flag) {
                (limit.set)(&mut defaults, value);
            }
        }
        defaults
    }

    /// The limits of a command that works on documents. Unless they are given too, the limits that
    /// are derived from the document limit follow it.
    pub fn for_documents(&self) -> Limits {
        let document_bytes = self.apply(Limits::ALL, Limits::default()).max_document_bytes;
        self.over(Limits::default().with_document_bytes(document_bytes))
    }

    /// Applies the flags to `defaults`. Unless they are given too, the limits that are derived from
    /// the message limit follow it.
    pub fn over(&self, defaults: Limits) -> Limits {
        let message_bytes = self.apply(Limits::ALL, defaults.clone()).max_message_bytes;
        self.apply(Limits::ALL, defaults.with_message_bytes(message_bytes))
    }
}
