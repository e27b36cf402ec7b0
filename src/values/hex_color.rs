//! Parses and writes colours in hexadecimal notation, such as `"#ff8800"`.

use crate::lang::Color;

/// `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`.
pub fn parse(text: &str) -> Option<Color> {
    let digits = text.strip_prefix('#').filter(|digits| matches!(digits.len(), 3 | 4 | 6 | 8))?;
    let digits: Vec<u32> = digits.chars().map(|c| c.to_digit(16)).collect::<Option<_>>()?;
    let mut color = [u8::MAX; 4];
    for (channel, digits) in
        color.iter_mut().zip(digits.chunks(if digits.len() > 4 { 2 } else { 1 }))
    {
        *channel = (digits[0] << 4 | digits[digits.len() - 1]) as u8;
    }
    Some(color)
}

/// A colour as a string in double quotes.
pub fn written([red, green, blue, alpha]: Color) -> String {
    let alpha = if alpha == u8::MAX { String::new() } else { format!("{alpha:02x}") };
    format!("\"#{red:02x}{green:02x}{blue:02x}{alpha}\"")
}
