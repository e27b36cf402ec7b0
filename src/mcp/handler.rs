//! The tools as the SDK sees them, and how a call is given a thread, a deadline and a way to stop.

use std::sync::Arc;
use std::time::Duration;

use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    CustomRequest, CustomResult, ErrorCode, Implementation, InitializeRequestParams,
    InitializeResult, ListToolsResult, MetaObject, PaginatedRequestParams, ProtocolVersion,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use tokio::sync::Semaphore;

use super::message;
use super::tools::{self, Job, Reply, Spec, ToolError, Tools};
use crate::lang::Context;
use crate::limits::mcp::McpLimits;
use crate::limits::{Cancel, Cancelled, Limits};
use crate::rpc::Refusal;

/// The calls that run at once. Others wait, so that memory follows this and not the clients.
const WORKERS: usize = 8;
/// What a reply holds besides its id, its `_meta` and its content, with some to spare.
const ENVELOPE_BYTES: usize = 256;
/// The tools never change while the server runs.
const LIST_LIFETIME: Duration = Duration::from_secs(3600);

const INSTRUCTIONS: &str = "\
Read-only tools for JSON, JSONC, JSON Lines, YAML, TOML and .gwdk files, which stay fast at 100 MB. \
To explore a large file, call `outline` and then `read`, and do not load it whole. \
Before you write a configuration key, call `describe` to learn what its schema allows. \
After you edit a file, call `check`.";

#[derive(Clone)]
pub struct Handler(Arc<Shared>);

struct Shared {
    tools: Tools,
    specs: Vec<Spec>,
    workers: Arc<Semaphore>,
    limits: Arc<Limits>,
    timeout: Duration,
}

/// Stops the work however the wait for it ends.
struct StopOnDrop(Cancel);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Handler {
    pub fn new(tools: Tools, limits: &Arc<Limits>, own: &McpLimits) -> Self {
        let (specs, workers) = (tools::specs(), semaphore(WORKERS));
        let (limits, timeout) = (limits.clone(), own.call_timeout);
        Handler(Arc::new(Shared { tools, specs, workers, limits, timeout }))
    }

    async fn run(&self, job: Job, room: usize) -> Result<Reply, ToolError> {
        let (shared, stop) = (self.0.clone(), StopOnDrop(Cancel::default()));
        let cx =
            Context { limits: shared.limits.clone(), cancel: stop.0.clone(), ..Context::default() };
        // The thread holds its permit until it has really stopped.
        let permit = shared.workers.clone().acquire_owned().await;
        let work = tokio::task::spawn_blocking(move || (job(&shared.tools, cx, room), permit).0);
        let bug = |_| Err(ToolError("This failed because of a bug in plimsoll.".into()));
        work.await.unwrap_or_else(bug)
    }
}

/// The protocol version of one request, which decides what its answer may hold.
struct Revision(ProtocolVersion);

impl Revision {
    fn of(context: &RequestContext<RoleServer>) -> Result<Self, ErrorData> {
        let message = "Send `initialize` first, or the protocol version in the request's `_meta`.";
        let version = context.protocol_version();
        version.map(Revision).ok_or_else(|| ErrorData::invalid_params(message, None))
    }

    /// Versions are dates, so they sort as text.
    fn is_since(&self, first: &ProtocolVersion) -> bool {
        self.0.as_str() >= first.as_str()
    }

    fn has_structure(&self) -> bool {
        self.is_since(&ProtocolVersion::V_2025_06_18)
    }

    /// With no handshake, each result names the server.
    fn meta(&self) -> Option<MetaObject> {
        let info = || ("io.modelcontextprotocol/serverInfo".into(), json!(identity()));
        (!self.0.has_initialize()).then(|| MetaObject([info()].into_iter().collect()))
    }

    fn definition(&self, spec: &Spec) -> Tool {
        let mut tool = Tool::new(spec.name, spec.about, spec.input.clone());
        if self.is_since(&ProtocolVersion::V_2025_03_26) {
            let hints = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true);
            tool = tool.with_annotations(hints.open_world(false));
        }
        if self.has_structure() {
            tool = tool.with_title(spec.title).with_raw_output_schema(spec.output.clone());
        }
        tool
    }
}

pub fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS)))
}

fn identity() -> Implementation {
    Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let root = self.0.tools.folder().display();
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(identity())
            .with_instructions(format!(
                "{INSTRUCTIONS} Paths start at {root}, and cannot leave it."
            ))
    }

    /// The SDK's default would remember the version that was asked for, and not the one agreed on.
    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let result = self.negotiate_initialize(&request)?;
        request.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(request);
        Ok(result)
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let revision = Revision::of(&context)?;
        let tools = self.0.specs.iter().map(|spec| revision.definition(spec)).collect();
        let list =
            ListToolsResult { meta: revision.meta(), ..ListToolsResult::with_all_items(tools) };
        Ok(list.with_ttl_ms(LIST_LIFETIME.as_millis() as u64).with_cache_scope(CacheScope::Public))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Shared { specs, limits, timeout, .. } = &*self.0;
        let revision = Revision::of(&context)?;
        // Over HTTP, a call whose arguments were refused arrives without them, and with the reason.
        let head = context.extensions.get::<http::request::Parts>();
        if let Some(&refusal) = head.and_then(|head| head.extensions.get::<Refusal>()) {
            return Err(message::error_data(refusal));
        }
        let Some(spec) = specs.iter().find(|spec| spec.name == request.name) else {
            let names = Vec::from_iter(specs.iter().map(|spec| spec.name)).join(", ");
            let message = format!("There is no such tool. The tools are {names}.");
            return Err(ErrorData::invalid_params(message, None));
        };
        let meta = revision.meta();
        let named = serde_json::to_vec(&context.id).map_or(0, |id| id.len())
            + meta.as_ref().map_or(0, |meta| json!(meta).to_string().len());
        let envelope = ENVELOPE_BYTES + named;
        let room = limits.max_reply_bytes.saturating_sub(envelope);
        // Parsed JSON is many times its size, so a call that waits keeps only what it needs.
        let job = spec.prepare({ request }.arguments.unwrap_or_default());
        context.meta = Default::default();

        let work = tokio::time::timeout(*timeout, async { self.run(job?, room).await });
        let outcome = match context.ct.run_until_cancelled(work).await {
            Some(Ok(outcome)) => outcome,
            Some(Err(_)) => Err(ToolError(format!(
                "The call was stopped at its limit of {timeout:?}. \
                 To raise the limit, start plimsoll with --call-timeout."
            ))),
            None => Err(Cancelled.into()),
        };
        log::debug!("{} {}", spec.name, if outcome.is_ok() { "answered" } else { "failed" });
        let mut result = match outcome {
            Ok(Reply { blocks, structured }) => {
                let mut result =
                    CallToolResult::success(blocks.into_iter().map(ContentBlock::text).collect());
                result.structured_content = revision.has_structure().then_some(structured);
                result
            }
            Err(failed) => CallToolResult::error(vec![ContentBlock::text(failed.within(room))]),
        };
        result.meta = meta;
        Ok(result.into())
    }

    /// A request with a known method and parameters of the wrong shape arrives here too.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let is_known = match &*request.method {
            "initialize" => context.meta.protocol_version().is_none(),
            method => matches!(method, "tools/call" | "tools/list"),
        };
        Err(match is_known {
            true => message::error_data(Refusal::WrongParams),
            false => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "There is no such method.", None),
        })
    }
}
