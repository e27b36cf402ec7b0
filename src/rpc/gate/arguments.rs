//! The limits on an MCP tool's name and arguments, checked as the gate passes over them.

use super::field::Field;
use crate::limits::Limits;
use crate::rpc::error::Refusal;

/// Measures `params.arguments`. The method may come after it, so every message is measured, and the
/// result counts only if the method turns out to be `tools/call`.
#[derive(Clone, Debug)]
pub struct Arguments {
    max_depth: usize,
    max_keys: usize,
    max_string_bytes: usize,
    is_tool_call: bool,
    result: Result<(), Refusal>,
    /// The containers that are open within the arguments, counting their own object.
    depth: usize,
    keys: usize,
    /// The decoded length so far, while in a string that is limited.
    length: Option<usize>,
    /// The digits that a `\u` escape still lacks, and its value so far.
    unit: (u8, u32),
}

impl Arguments {
    pub fn new(limits: &Limits) -> Self {
        Arguments {
            max_depth: limits.max_argument_depth,
            max_keys: limits.max_argument_keys,
            max_string_bytes: limits.max_argument_string_bytes,
            is_tool_call: false,
            result: Ok(()),
            depth: 0,
            keys: 0,
            length: None,
            unit: (0, 0),
        }
    }

    /// If `method` is repeated, any `tools/call` counts, since parsers differ on which one they take.
    pub fn method(&mut self, method: &str) {
        self.is_tool_call |= method == "tools/call";
    }

    pub fn begin_token(&mut self, field: Option<Field>) {
        self.require(field != Some(Field::Arguments), Refusal::ArgumentsNotObject);
        self.length = (self.depth > 0 || field == Some(Field::Name)).then_some(0);
        self.unit = (0, 0);
    }

    /// Part of a string that has no backslash.
    pub fn content(&mut self, mut bytes: &[u8]) {
        while let (1.., Some(&digit)) = (self.unit.0, bytes.first()) {
            bytes = &bytes[1..];
            let digit = char::from(digit).to_digit(16).unwrap_or(0);
            self.unit = (self.unit.0 - 1, self.unit.1 << 4 | digit);
            if let (0, unit) = self.unit {
                // Each half of a surrogate pair stands for two bytes.
                self.add_length(char::from_u32(unit).map_or(2, char::len_utf8));
            }
        }
        self.add_length(bytes.len());
    }

    /// The byte after a backslash.
    pub fn escape(&mut self, letter: u8) {
        if letter == b'u' { self.unit = (4, 0) } else { self.add_length(1) }
    }

    pub fn punctuation(&mut self, byte: u8, field: Option<Field>) {
        match byte {
            b'{' | b'[' if self.depth > 0 || field == Some(Field::Arguments) => {
                self.require(self.depth > 0 || byte == b'{', Refusal::ArgumentsNotObject);
                self.depth += 1;
                let limit = self.max_depth;
                self.require(self.depth <= limit, Refusal::ArgumentsTooDeep { limit });
            }
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            b':' if self.depth > 0 => {
                self.keys += 1;
                let limit = self.max_keys;
                self.require(self.keys <= limit, Refusal::TooManyKeys { limit });
            }
            _ => {}
        }
    }

    pub fn result(self) -> Result<(), Refusal> {
        if self.is_tool_call { self.result } else { Ok(()) }
    }

    fn add_length(&mut self, bytes: usize) {
        let limit = self.max_string_bytes;
        self.length = self.length.map(|length| length.saturating_add(bytes));
        self.require(self.length <= Some(limit), Refusal::StringTooLong { limit });
    }

    fn require(&mut self, holds: bool, refusal: Refusal) {
        if !holds {
            self.result = self.result.and(Err(refusal));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rpc::Gate;

    fn refusal(method: &str, params: &str) -> Option<Refusal> {
        let limits = Limits {
            max_argument_depth: 3,
            max_argument_keys: 3,
            max_argument_string_bytes: 10,
            ..Limits::default()
        };
        let mut gate = Gate::for_mcp(&limits);
        let message = format!(r#"{{"params":{{{params}}},"method":"{method}"}}"#);
        message.as_bytes().chunks(1).for_each(|byte| gate.feed(byte));
        gate.finish().1.err()
    }

    #[test]
    fn a_value_at_a_limit_passes_and_one_more_does_not() {
        let too_long = Refusal::StringTooLong { limit: 10 };
        // Each `#` is left out, and then replaced.
        let cases = [
            (r#""arguments":{"a":[[#]]}"#, "[]", Refusal::ArgumentsTooDeep { limit: 3 }),
            (
                r#""arguments":{"a":[{"b":":"}],"c":{#}}"#,
                r#""d":1"#,
                Refusal::TooManyKeys { limit: 3 },
            ),
            (r#""arguments":{"a":["\ud83d\ude00\u20ac\u00e9\n#"]}"#, "x", too_long),
            (r#""\u0061rguments":{"😀€é\u0041#":0}"#, "x", too_long),
            (r#""name":"0123456789#","_meta":{"other strings":"are not limited"}"#, "x", too_long),
        ];
        for (params, more, expected) in cases {
            assert_eq!(refusal("tools/call", &params.replace('#', "")), None, "{params}");
            assert_eq!(refusal("tools/call", &params.replace('#', more)), Some(expected));
            assert_eq!(refusal("prompts/get", &params.replace('#', more)), None);
        }
    }

    #[test]
    fn arguments_are_an_object() {
        for value in ["[]", "null", "1", r#""{}""#] {
            let found = refusal("tools/call", &format!(r#""arguments" : {value}"#));
            assert_eq!(found, Some(Refusal::ArgumentsNotObject), "{value}");
        }
    }
}
