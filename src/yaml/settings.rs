//! The user's `yaml.*` settings, less those about finding schemas. One that is absent or malformed
//! has its default.

use serde_json::Value;

use super::lower::{CustomTag, Options};
use super::syntax::YamlVersion;
use crate::assist::ValidationSettings;
use crate::lang::{Document, FormatOptions};

#[derive(Debug, PartialEq, Eq)]
pub struct Settings {
    pub validates: bool,
    pub formats: bool,
    pub hovers: bool,
    pub hovers_anchors: bool,
    pub completes: bool,
    pub bracket_spacing: Option<bool>,
    /// The indentation for new text in a file that shows none of its own.
    pub indent: usize,
    pub max_items: Option<usize>,
    pub validation: ValidationSettings,
    lowering: Options,
}

impl Default for Settings {
    fn default() -> Self {
        Settings::read(&Value::Null)
    }
}

fn positive(value: &Value) -> Option<usize> {
    value.as_u64().and_then(|number| number.try_into().ok()).filter(|&number| number > 0)
}

impl Settings {
    pub fn read(all: &Value) -> Self {
        let (yaml, overrides) = (&all["yaml"], &all["[yaml]"]);
        let is_on = |general: &Value, name: &str| {
            overrides[name].as_bool().or(general.as_bool()) != Some(false)
        };
        let tags = yaml["customTags"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_old = yaml["yamlVersion"] == "1.1" || yaml["yamlVersion"] == 1.1;
        let indent =
            positive(&overrides["editor.tabSize"]).or(positive(&overrides["editor"]["tabSize"]));
        Settings {
            validates: is_on(&yaml["validate"], "yaml.validate"),
            formats: is_on(&yaml["format"]["enable"], "yaml.format.enable"),
            hovers: yaml["hover"] != false,
            hovers_anchors: yaml["hoverAnchor"] != false,
            completes: yaml["completion"] != false,
            bracket_spacing: yaml["format"]["bracketSpacing"].as_bool(),
            indent: indent.unwrap_or(2).min(FormatOptions::MAX_TAB_SIZE),
            max_items: positive(&yaml["maxItemsComputed"]),
            validation: ValidationSettings::read(all),
            lowering: Options {
                version: if is_old { YamlVersion::V1_1 } else { YamlVersion::V1_2 },
                custom_tags: tags.filter_map(CustomTag::parse).collect(),
                forbids_flow_mappings: yaml["style"]["flowMapping"] == "forbid",
                forbids_flow_sequences: yaml["style"]["flowSequence"] == "forbid",
                requires_key_order: yaml["keyOrdering"] == true,
                ..Options::new(0)
            },
        }
    }

    pub fn lowering(&self, doc: &Document, max_depth: usize) -> Options {
        let name = doc.uri.as_str().rsplit('/').next().unwrap_or_default();
        let mut options = self.lowering.clone();
        options.bounds.max_depth = max_depth;
        options.reads_octal = name.contains("compose") || doc.language_id.contains("compose");
        options
    }
}
