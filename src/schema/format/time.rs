//! Dates, times and durations, as RFC 3339 writes them.

fn number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, digit| Some(sum * 10 + char::from(*digit).to_digit(10)?))
}

pub fn is_date(text: &str) -> bool {
    let [a, b, c, d, b'-', e, f, b'-', g, h] = *text.as_bytes() else { return false };
    let (Some(year), Some(day)) = (number(&[a, b, c, d]), number(&[g, h])) else { return false };
    let days = match number(&[e, f]) {
        Some(2) => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        Some(4 | 6 | 9 | 11) => 30,
        Some(1..=12) => 31,
        _ => 0,
    };
    (1..=days).contains(&day)
}

/// Parses `hh:mm` into minutes.
fn minutes(bytes: &[u8]) -> Option<u32> {
    let [a, b, b':', c, d] = *bytes else { return None };
    let (hour, minute) = (number(&[a, b])?, number(&[c, d])?);
    (hour < 24 && minute < 60).then_some(hour * 60 + minute)
}

pub fn is_time(text: &str) -> bool {
    const DAY: u32 = 24 * 60;
    let check = || {
        let (start, mut rest) = text.as_bytes().split_at_checked(8)?;
        let (local, second) = (minutes(&start[..5])?, number(start[5..].strip_prefix(b":")?)?);
        if let [b'.', b'0'..=b'9', ..] = rest {
            rest = &rest[1 + rest[1..].iter().take_while(|byte| byte.is_ascii_digit()).count()..];
        }
        let utc = match rest {
            b"Z" | b"z" => local,
            [b'+', offset @ ..] => local + DAY - minutes(offset)?,
            [b'-', offset @ ..] => local + minutes(offset)?,
            _ => return None,
        };
        // A leap second is valid only in the last minute of a UTC day.
        Some(second < 60 || (second == 60 && utc % DAY == DAY - 1))
    };
    check() == Some(true)
}

pub fn is_date_time(text: &str) -> bool {
    text.split_at_checked(10).is_some_and(|(date, rest)| {
        is_date(date) && rest.strip_prefix(['T', 't']).is_some_and(is_time)
    })
}

/// Whether `text` is a sequence of numbers, each followed by a unit, where the units appear
/// consecutively in `order`.
fn has_units(text: &str, order: &str) -> bool {
    let mut units = String::new();
    let is_whole = text.split_inclusive(|c: char| !c.is_ascii_digit()).all(|part| {
        let unit = part.trim_start_matches(|c: char| c.is_ascii_digit());
        units += unit;
        !unit.is_empty() && unit.len() < part.len() && order.contains(&units)
    });
    is_whole && !units.is_empty()
}

pub fn is_duration(text: &str) -> bool {
    text.strip_prefix('P').is_some_and(|rest| match rest.split_once('T') {
        Some((date, time)) => (date.is_empty() || has_units(date, "YMD")) && has_units(time, "HMS"),
        None => has_units(rest, "YMD") || has_units(rest, "W"),
    })
}
