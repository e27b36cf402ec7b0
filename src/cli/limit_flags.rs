//! A flag for each limit.

use std::time::Duration;

use clap::{Arg, ArgMatches, value_parser};

use crate::limits::{Limits, Size, Unit};

pub fn args() -> impl Iterator<Item = Arg> {
    let defaults = Limits::default();
    Limits::ALL.iter().map(move |limit| {
        let arg = Arg::new(limit.flag).long(limit.flag).global(true).help_heading("Limits");
        let default = (limit.get)(&defaults);
        let (arg, default) = match limit.unit {
            Unit::Bytes => {
                let size = |text: &str| text.parse().map(|Size(bytes)| bytes);
                (arg.value_name("SIZE").value_parser(size), Size(default).to_string())
            }
            Unit::Count => {
                (arg.value_name("N").value_parser(value_parser!(u64)), default.to_string())
            }
            Unit::Time => {
                (arg.value_name("SECONDS").value_parser(millis), (default / 1000).to_string())
            }
        };
        arg.help(format!("{} [default: {default}]", limit.about.trim_end_matches('.')))
    })
}

fn millis(seconds: &str) -> Result<u64, &'static str> {
    let time = seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let millis =
        time.and_then(|time| time.as_millis().try_into().ok()).filter(|&millis| millis > 0);
    millis.ok_or("a time is a positive number of seconds, such as 30 or 0.5")
}

/// The limits that the flags ask for. One that is not given follows the one that it is derived from.
pub fn limits(matches: &ArgMatches) -> Limits {
    let given = |mut limits: Limits| {
        for limit in Limits::ALL {
            if let Some(&value) = matches.get_one::<u64>(limit.flag) {
                (limit.set)(&mut limits, value);
            }
        }
        limits
    };
    let limits = Limits::default().with_document_bytes(given(Limits::default()).max_document_bytes);
    let message_bytes = given(limits.clone()).max_message_bytes;
    given(limits.with_message_bytes(message_bytes))
}
