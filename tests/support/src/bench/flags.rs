//! Flags that take lists.

use clap::{Arg, ArgMatches};

pub fn list(name: &'static str, default: &'static str) -> Arg {
    Arg::new(name).long(name).value_delimiter(',').default_value(default)
}

pub fn size(text: &str) -> Result<usize, &'static str> {
    let scaled = |(unit, scale)| text.strip_suffix(unit)?.parse::<usize>().ok()?.checked_mul(scale);
    let bytes = [("KB", 1_000), ("MB", 1_000_000)].into_iter().find_map(scaled);
    bytes.filter(|&bytes| bytes > 0).ok_or("a size is like 10KB or 5MB")
}

pub fn values<T: Clone + Send + Sync + 'static>(arguments: &ArgMatches, name: &str) -> Vec<T> {
    arguments.get_many(name).into_iter().flatten().cloned().collect()
}
