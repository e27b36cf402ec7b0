//! Host names, international ones included, and the email addresses that end in them.

use std::net::{Ipv4Addr, Ipv6Addr};

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};
use idna::uts46::{AsciiDenyList, DnsLength, Hyphens, Uts46};

const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;
const MAX_MAILBOX_BYTES: usize = 64;

pub fn is_hostname(text: &str) -> bool {
    let is_plain = |label: &[u8]| {
        (1..=MAX_LABEL_BYTES).contains(&label.len())
            && label.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !matches!(
                label,
                [b'-', ..] | [.., b'-'] | [b'x' | b'X', b'n' | b'N', b'-', b'-', ..]
            )
    };
    (text.len() <= MAX_NAME_BYTES && text.as_bytes().split(|&byte| byte == b'.').all(is_plain))
        || (text.len() <= 4 * MAX_NAME_BYTES && is_international(text))
}

/// Validates an internationalized host name. UTS 46 covers most of IDNA 2008, but it accepts
/// symbols and characters that are valid only in some contexts, so `is_label` checks those.
fn is_international(text: &str) -> bool {
    let (name, deny, hyphens) = (text.as_bytes(), AsciiDenyList::STD3, Hyphens::Check);
    Uts46::new().to_ascii(name, deny, hyphens, DnsLength::Verify).is_ok()
        && Uts46::new().to_unicode(name, deny, hyphens).0.split('.').all(is_label)
}

/// Whether RFC 5892 allows each character of a label in its context.
fn is_label(label: &str) -> bool {
    let script = |c| CodePointMapData::<Script>::new().get(c);
    let has = |range: std::ops::RangeInclusive<char>| label.chars().any(|c| range.contains(&c));
    label.char_indices().all(|(at, c)| {
        let (before, after) = (label[..at].chars().next_back(), label[at..].chars().nth(1));
        match c {
            '-' | '\u{200C}' | '\u{200D}' | '\u{6FD}' | '\u{6FE}' | '\u{F0B}' | '\u{3007}' => true,
            '\u{640}'
            | '\u{7FA}'
            | '\u{302E}'
            | '\u{302F}'
            | '\u{3031}'..='\u{3035}'
            | '\u{303B}' => false,
            '\u{B7}' => (before, after) == (Some('l'), Some('l')),
            '\u{375}' => after.map(script) == Some(Script::Greek),
            '\u{5F3}' | '\u{5F4}' => before.map(script) == Some(Script::Hebrew),
            '\u{30FB}' => label
                .chars()
                .any(|c| [Script::Hiragana, Script::Katakana, Script::Han].contains(&script(c))),
            '\u{660}'..='\u{669}' => !has('\u{6F0}'..='\u{6F9}'),
            _ => {
                use GeneralCategory::{DecimalNumber, NonspacingMark, SpacingMark};
                let category = CodePointMapData::<GeneralCategory>::new().get(c);
                GeneralCategoryGroup::Letter.contains(category)
                    || [DecimalNumber, NonspacingMark, SpacingMark].contains(&category)
            }
        }
    })
}

/// Whether `text` is a mailbox as in RFC 5321, with the non-ASCII characters that RFC 6531 allows.
pub fn is_email(text: &str) -> bool {
    let Some((mailbox, domain)) = text.rsplit_once('@') else { return false };
    let is_atom = |atom: &[u8]| {
        let is_special = |byte: u8| matches!(byte, 0..=b' ' | 0x7F | b'"' | b'(' | b')' | b',' | b':'..=b'<' | b'>' | b'@' | b'['..=b']');
        !atom.is_empty() && !atom.iter().copied().any(is_special)
    };
    let is_mailbox = match mailbox.as_bytes() {
        [b'"', inner @ .., b'"'] => is_quotable(inner),
        bytes => bytes.split(|&byte| byte == b'.').all(is_atom),
    };
    let is_domain = match domain.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => match address.split_at_checked(5) {
            Some((tag, address)) if tag.eq_ignore_ascii_case("IPv6:") => {
                address.parse::<Ipv6Addr>().is_ok()
            }
            _ => address.parse::<Ipv4Addr>().is_ok(),
        },
        None => is_hostname(domain),
    };
    mailbox.len() <= MAX_MAILBOX_BYTES && is_mailbox && is_domain
}

fn is_quotable(mut bytes: &[u8]) -> bool {
    loop {
        bytes = match bytes {
            [] => return true,
            [b'\\', b' '..=b'~', rest @ ..] => rest,
            [b'\\' | b'"' | 0..b' ' | 0x7F, ..] => return false,
            [_, rest @ ..] => rest,
        };
    }
}
