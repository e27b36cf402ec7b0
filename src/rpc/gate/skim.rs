//! Skipping the inside of a string or a container, 64 bytes at a time.
//!
//! Each stride becomes bit masks of its quotes, backslashes and brackets. A running XOR over the unescaped
//! quotes marks the bytes that are inside strings, and the brackets outside them change the depth. The
//! stride in which the value ends is left to the gate's byte-wise scan.

use wide::u8x16;

pub const STRIDE: usize = 64;

/// How far the scan is inside the value that it passes over.
#[derive(Clone, Copy)]
pub struct Skim {
    /// Its containers that are open. With none, the value is a string.
    pub levels: usize,
    pub is_in_string: bool,
    pub is_escaped: bool,
}

impl Skim {
    /// Takes strides from `input` until the value ends in the next, and says if it took any.
    pub fn pass(&mut self, input: &mut &[u8]) -> bool {
        let before = input.len();
        while let Some((stride, rest)) = input.split_first_chunk()
            && let Some(after) = self.after(stride)
        {
            (*self, *input) = (after, rest);
        }
        input.len() < before
    }

    #[inline(always)]
    fn after(self, stride: &[u8; STRIDE]) -> Option<Skim> {
        let backslashes = bits(stride, 0, b'\\');
        let (escaped, is_escaped) = escaped(backslashes, self.is_escaped);
        let quotes = bits(stride, 0, b'"') & !escaped;
        if self.levels == 0 {
            return (self.is_in_string && quotes == 0).then_some(Skim { is_escaped, ..self });
        }
        let odd = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |odd, shift| odd ^ odd << shift);
        let outside = if self.is_in_string { odd } else { !odd };
        // Outside a string a backslash escapes nothing.
        if backslashes & outside != 0 {
            return None;
        }
        // One bit turns a square bracket into a curly one.
        let opens = bits(stride, 0x20, b'{') & outside;
        let mut brackets = opens | bits(stride, 0x20, b'}') & outside;
        let mut levels = self.levels;
        while brackets != 0 {
            levels = levels + 2 * (opens >> brackets.trailing_zeros() & 1) as usize - 1;
            brackets &= brackets - 1;
            if levels == 0 {
                return None;
            }
        }
        Some(Skim { levels, is_in_string: outside >> 63 == 0, is_escaped })
    }
}

/// A bit for each byte that is `byte` once `set` is set in it.
#[inline(always)]
fn bits(stride: &[u8; STRIDE], set: u8, byte: u8) -> u64 {
    stride.as_chunks::<16>().0.iter().rev().fold(0, |bits, &lane| {
        let found = (u8x16::from(lane) | u8x16::splat(set)).simd_eq(u8x16::splat(byte));
        bits << 16 | u64::from(found.to_bitmask())
    })
}

/// A bit for each byte that a backslash escapes, and whether the byte after them all is one.
#[inline(always)]
fn escaped(backslashes: u64, is_first: bool) -> (u64, bool) {
    let mut escapes = backslashes & !u64::from(is_first);
    if escapes & escapes << 1 != 0 {
        let mut left = std::mem::take(&mut escapes);
        while left != 0 {
            let first = left & left.wrapping_neg();
            escapes |= first;
            left &= !(first | first << 1);
        }
    }
    (escapes << 1 | u64::from(is_first), escapes >> 63 == 1)
}

#[cfg(test)]
mod tests {
    use crate::limits::Limits;
    use crate::rpc::Gate;

    #[test]
    fn skimming_finds_the_same_envelope() {
        let parts =
            ["\"a]\"", "[{", "}]", ",", "\"\\\"}\\\\\"", "1234567", "\"id\":2", "\"", "\\", "}"];
        let mut rng = fastrand::Rng::with_seed(1);
        let mut ids = 0;
        for _ in 0..5000 {
            let kinds = rng.usize(1..=parts.len());
            let inside: String = (0..rng.usize(..200)).map(|_| parts[rng.usize(..kinds)]).collect();
            let quoted = serde_json::to_string(&inside).unwrap();
            let message = format!(r#"{{"params":{{"text":{quoted}}},"result":[{inside}],"id":1}}"#);
            let size = rng.usize(1..1000);
            let [counted, skimmed] =
                [Gate::new(&Limits::default()), Gate::unlimited()].map(|mut gate| {
                    message.as_bytes().chunks(size).for_each(|chunk| gate.feed(chunk));
                    gate.finish().0
                });
            assert_eq!(counted, skimmed, "{message}");
            ids += usize::from(counted.has_id);
        }
        assert!((500..4500).contains(&ids), "{ids}");
    }
}
