//! The choices that change how YAML is lowered.

use crate::yaml::syntax::{Bounds, YamlVersion};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub bounds: Bounds,
    /// The usual size of a chunk. It changes no answer.
    pub chunk_bytes: usize,
    /// The version of documents that have no `%YAML` directive.
    pub version: YamlVersion,
    /// Whether `0644` is octal even in YAML 1.2. It always is in a document with an `apiVersion`.
    pub reads_octal: bool,
    pub custom_tags: Vec<CustomTag>,
    pub forbids_flow_mappings: bool,
    pub forbids_flow_sequences: bool,
    pub requires_key_order: bool,
}

impl Options {
    pub fn new(max_depth: usize) -> Options {
        Options {
            bounds: Bounds::with_max_depth(max_depth),
            chunk_bytes: 16 * 1024,
            version: YamlVersion::default(),
            reads_octal: false,
            custom_tags: Vec::new(),
            forbids_flow_mappings: false,
            forbids_flow_sequences: false,
            requires_key_order: false,
        }
    }

    /// An empty value of the type that `tag` gives a node of this kind, if it gives one.
    pub(super) fn typed_value(&self, tag: &str, kind: &str) -> Option<&'static str> {
        let declared = self.custom_tags.iter().find(|it| it.name == tag && it.kind == kind);
        declared.map(|it| it.empty_value)
    }
}

/// An entry of `yaml.customTags` that says which JSON type a schema should see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CustomTag {
    name: String,
    /// `scalar`, `sequence` or `mapping`.
    kind: String,
    empty_value: &'static str,
}

impl CustomTag {
    /// Reads `!Tag KIND:TYPE`. An entry with no type changes nothing, as every tag is accepted.
    pub fn parse(entry: &str) -> Option<CustomTag> {
        let (name, rest) = entry.trim().split_once(' ')?;
        let rest = rest.trim().to_ascii_lowercase();
        let (kind, json_type) = rest.split_once(':')?;
        let empty_value = match json_type {
            "string" | "scalar" => "\"\"",
            "number" | "integer" => "0",
            "boolean" => "false",
            "null" => "null",
            "array" | "sequence" => "[]",
            "object" | "mapping" => "{}",
            _ => return None,
        };
        Some(CustomTag { name: name.into(), kind: kind.into(), empty_value })
    }
}
