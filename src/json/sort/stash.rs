//! Sets long, already sorted text aside and leaves a short placeholder, so that sorting the
//! enclosing objects moves only the placeholder.
//!
//! Otherwise text would be copied once for each level that it is nested in.

use crate::text::Text;

/// A placeholder is an index between two of these characters. A comment may contain the character
/// itself, which is then escaped by doubling it.
const MARK: char = '\0';
/// Shorter text is cheaper to move than to set aside.
const LEAST_BYTES: usize = 2048;

#[derive(Default)]
pub struct Stash(Vec<String>);

impl Stash {
    /// Appends a comment to `copy`, escaping any `MARK` in it.
    pub fn push_comment(copy: &mut String, comment: &str) {
        for part in comment.split_inclusive(MARK) {
            copy.push_str(part);
            copy.extend(part.ends_with(MARK).then_some(MARK));
        }
    }

    /// Replaces the text of `copy` from `start` on with a placeholder, if that text is long.
    pub fn set_aside(&mut self, copy: &mut String, start: usize) {
        if copy.len() - start >= LEAST_BYTES {
            let text = copy.split_off(start);
            *copy += &format!("{MARK}{}{MARK}", self.0.len());
            self.0.push(text);
        }
    }

    /// Returns `copy` with each placeholder replaced by its text.
    pub fn restore(&self, copy: &str) -> Text {
        let mut rests = vec![copy];
        Text::from_iter(
            std::iter::from_fn(|| {
                let mut parts = rests.pop()?.splitn(3, MARK);
                let before = parts.next()?;
                let (Some(index), Some(rest)) = (parts.next(), parts.next()) else {
                    return Some([before, ""]);
                };
                let stashed = index.parse::<usize>().ok().map(|number| &*self.0[number]);
                rests.extend([rest].into_iter().chain(stashed));
                Some([before, if stashed.is_some() { "" } else { "\0" }])
            })
            .flatten(),
        )
    }
}
