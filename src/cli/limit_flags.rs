//! A flag for each limit.

use std::time::Duration;

use clap::{Arg, ArgMatches, value_parser};

use crate::limits::{Limit, Limits, Size, Unit};

/// A command with defaults of its own declares those flags again, so that its help shows them.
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
        arg.help(format!("{} [default: {default}]", limit.about.trim_end_matches('.')))
    })
}

/// A limit's flag, described as it works in one command.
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

/// `defaults`, with the values that the flags give.
pub fn given<T>(matches: &ArgMatches, table: &[Limit<T>], mut defaults: T) -> T {
    for limit in table {
        if let Some(&value) = matches.get_one::<u64>(limit.flag) {
            (limit.set)(&mut defaults, value);
        }
    }
    defaults
}

/// The limits that the flags ask for. One that is not given follows the one that it is derived from.
pub fn limits(matches: &ArgMatches) -> Limits {
    let document_bytes = given(matches, Limits::ALL, Limits::default()).max_document_bytes;
    limits_over(matches, Limits::default().with_document_bytes(document_bytes))
}

/// As [`limits`], for a command whose message limit does not follow the document limit.
pub fn limits_over(matches: &ArgMatches, defaults: Limits) -> Limits {
    let message_bytes = given(matches, Limits::ALL, defaults.clone()).max_message_bytes;
    given(matches, Limits::ALL, defaults.with_message_bytes(message_bytes))
}
