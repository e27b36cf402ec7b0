//! A tool's description and schemas, made from its types, and the reading of its arguments.

use std::sync::Arc;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, ReplaceBoolSchemas};
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::call::{Reply, ToolCall, ToolError, WithNote};
use super::state::Tools;
use crate::lang::Context;
use crate::text::clip;

/// How many of the arguments that a tool does not take are named to the caller.
const IGNORED_NAMED: usize = 5;
const NAME_CHARS: usize = 40;

/// A tool, as the type of its arguments. Their doc comments are what a model reads of them.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const TITLE: &str;
    const ABOUT: &str;
    type Output: JsonSchema;

    fn run(self, call: &ToolCall<'_>) -> Result<Reply, ToolError>;
}

/// A call that is ready to run. It is given the bytes that its reply may take.
pub type Job = Box<dyn FnOnce(&Tools, Context, usize) -> Result<Reply, ToolError> + Send>;

type Object = Map<String, Value>;

pub struct Spec {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub input: Arc<Object>,
    pub output: Arc<Object>,
    read: fn(&Value, Option<String>) -> Result<Job, serde_json::Error>,
}

/// Leaves what every client's validator and every model's API takes: one type, and no Rust formats.
fn simplify(schema: &mut Schema) {
    schema.remove("format");
    for keyword in ["type", "enum"] {
        if let Some(Value::Array(options)) = schema.get_mut(keyword) {
            options.retain(|it| !it.is_null() && it != "null");
        }
    }
    if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}

fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> Arc<Object> {
    let mut booleans = ReplaceBoolSchemas::default();
    booleans.skip_additional_properties = true;
    let settings = settings.with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let settings = settings.with_transform(booleans).with_transform(RecursiveTransform(simplify));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    Arc::new(std::mem::take(schema.ensure_object()))
}

impl Spec {
    pub fn of<T: Tool>() -> Spec {
        Spec {
            name: T::NAME,
            title: T::TITLE,
            about: T::ABOUT,
            input: schema_of::<T>(SchemaSettings::draft2020_12()),
            output: schema_of::<WithNote<T::Output>>(
                SchemaSettings::draft2020_12().for_serialize(),
            ),
            read: |arguments, remark| {
                let tool = T::deserialize(arguments)?;
                Ok(Box::new(|tools, cx, room| tool.run(&ToolCall { tools, cx, room, remark })))
            },
        }
    }

    /// A call with these arguments. Those that the tool does not take are named in its reply.
    pub fn prepare(&self, mut arguments: Object) -> Result<Job, ToolError> {
        let taken = &self.input["properties"];
        let ignored =
            arguments.keys().filter(|&name| taken.get(name).is_none()).take(IGNORED_NAMED);
        let ignored = Vec::from_iter(ignored.map(|name| format!("`{}`", clip(name, NAME_CHARS))));
        let remark = (!ignored.is_empty()).then(|| {
            format!("Ignored, since this tool takes no such argument: {}.", ignored.join(", "))
        });
        // To JSON Schema, `2.0` and `2e3` are integers.
        for (_, value) in arguments.iter_mut().filter(|(name, _)| taken[name]["type"] == "integer")
        {
            let float = value.as_f64().filter(|_| value.is_f64());
            if let Some(whole) = float.filter(|&it| it.fract() == 0.0 && it >= 0.0) {
                *value = (whole as usize).into();
            }
        }
        let arguments = Value::Object(arguments);
        (self.read)(&arguments, remark).map_err(|_| self.explain(&arguments))
    }

    /// The decoder's own errors do not name the argument, and quote its value.
    fn explain(&self, arguments: &Value) -> ToolError {
        let required = self.input.get("required").and_then(Value::as_array);
        let is_required = |name: &str| required.is_some_and(|all| all.contains(&name.into()));
        let is_wrong = |name: &str| match arguments.get(name) {
            Some(value) => (self.read)(&json!({ name: value }), None)
                .is_err_and(|error| !error.to_string().starts_with("missing field")),
            None => is_required(name),
        };
        let mut taken = self.input["properties"].as_object().into_iter().flatten();
        ToolError(match taken.find(|(name, _)| is_wrong(name)) {
            Some((name, schema)) => {
                format!("`{name}` is missing or not valid. Its schema is {schema}")
            }
            None => "The arguments do not match the tool's input schema.".into(),
        })
    }
}
