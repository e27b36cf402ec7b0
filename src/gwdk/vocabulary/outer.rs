//! The words that start top-level lines, and the values that they take.

use super::Words;
use crate::gwdk::syntax::FileKind;

const PAGE: u8 = 1 << FileKind::Page as u8;
const COMPONENT: u8 = 1 << FileKind::Component as u8;
const LAYOUT: u8 = 1 << FileKind::Layout as u8;
const AUDIT: u8 = 1 << FileKind::Audit as u8;
/// The kinds of file that may have a `view` block.
const VIEWS: u8 = PAGE | COMPONENT | LAYOUT;

/// What a keyword starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declaration,
    Metadata,
    Block,
}

pub struct Keyword {
    pub word: &'static str,
    pub role: Role,
    /// The kinds of file that allow the keyword, with one bit for each [`FileKind`].
    kinds: u8,
    /// The snippet that completion inserts after the word.
    pub rest: &'static str,
    /// The description that the editor shows for the keyword.
    pub about: &'static str,
}

impl Keyword {
    pub fn find(word: &str, role: Role) -> Option<&'static Keyword> {
        KEYWORDS.iter().find(|keyword| keyword.role == role && keyword.word == word)
    }

    /// Whether a file of this kind may hold it.
    pub fn is_allowed_in(&self, kind: FileKind) -> bool {
        self.kinds & (1 << kind as u8) != 0
    }
}

macro_rules! keywords {
    ($($role:ident $word:literal $kinds:expr, $rest:expr, $about:literal;)*) => {
        &[$(Keyword { word: $word, role: Role::$role, kinds: $kinds, rest: $rest, about: $about },)*]
    };
}

const BODY: &str = " {\n\t$0\n}";
const TEXT: &str = " \"$1\"";

pub const KEYWORDS: &[Keyword] = keywords! {
    Declaration "package" VIEWS | AUDIT, " $1", "Names the file's package. It comes first.";
    Declaration "import" VIEWS, " ${1:alias} \"$2\"", "Imports a Go package.";
    Declaration "use" PAGE | COMPONENT, " ${1:alias} \"$2\"", "Gives an alias to another .gwdk package.";
    Declaration "store" PAGE, " ${1:name} ${2:alias.Type} = ${3:alias.Init}()", "Declares state that the page's components share.";
    Declaration "state" COMPONENT, " ${1:alias.Type} = ${2:alias.Init}()", "Takes the component's state from a Go struct.";
    Declaration "act" PAGE, " ${1:Name} POST \"/$2\"", "Declares a form action, handled by the Go function of that name.";
    Declaration "api" PAGE, " ${1:Name} ${2:GET} \"/$3\"", "Declares an API endpoint, handled by the Go function of that name.";
    Metadata "page" PAGE, " $1", "Names the page. By default it has the file's name.";
    Metadata "component" COMPONENT, " $1", "Names the component.";
    Metadata "route" PAGE, " \"/$1\"", "The path that serves the page.";
    Metadata "title" PAGE, TEXT, "The page's title.";
    Metadata "description" PAGE, TEXT, "The page's description, for search engines.";
    Metadata "canonical" PAGE, TEXT, "The page's canonical URL.";
    Metadata "image" PAGE, TEXT, "The image shown where the page is shared.";
    Metadata "robots" PAGE, TEXT, "Instructions for crawlers.";
    Metadata "cache" PAGE, TEXT, "The page's Cache-Control policy.";
    Metadata "noindex" PAGE, "", "Asks search engines to leave the page out.";
    Metadata "preload" PAGE, TEXT, "A resource to load early.";
    Metadata "prefetch" PAGE, TEXT, "A resource to fetch for a later page.";
    Metadata "jsonld" PAGE, " $1", "Structured data to emit: Article or WebPage.";
    Metadata "layout" PAGE | LAYOUT, " $1", "The layouts that wrap this file's view.";
    Metadata "guard" PAGE, " ${1:public}", "Who may reach the page and its endpoints.";
    Metadata "css" PAGE | COMPONENT, " $1", "The style sheets to use.";
    Metadata "asset" COMPONENT, TEXT, "Files that are published with the component.";
    Metadata "wasm" COMPONENT, " $1", "The Go package that runs the component in the browser.";
    Metadata "revalidate" PAGE, " $1", "How long a cached copy may be served while it is renewed.";
    Metadata "error" PAGE | LAYOUT, " \"/$1.html\"", "The HTML page to serve on a failure.";
    Block "view" VIEWS, BODY, "The markup to render.";
    Block "paths" PAGE, BODY, "The parameter values that a static page is built for.";
    Block "build" PAGE, BODY, "Data that is computed when the page is built.";
    Block "server" PAGE, BODY, "Data that is loaded on each request.";
    Block "fragment" PAGE, " ${1:Name} GET \"/$2\" \"#$3\" {\n\t$0\n}", "Markup that is served alone, to replace a part of the page.";
    Block "props" COMPONENT, BODY, "The values that callers pass in.";
    Block "emits" COMPONENT, BODY, "The events that callers can listen for.";
    Block "exports" COMPONENT, BODY, "The values that callers can observe.";
    Block "client" PAGE | COMPONENT, BODY, "Functions and derived values that run in the browser.";
    Block "style" VIEWS, BODY, "CSS for this file's view.";
    Block "js" PAGE | COMPONENT, BODY, "JavaScript for the browser.";
    Block "go" VIEWS, BODY, "Go code. Its target is build, server, client or addon.NAME.";
    Block "policy" AUDIT, " ${1:name} {\n\t$0\n}", "Security rules for the routes that it matches.";
    Block "test" AUDIT, " ${1:name} {\n\t$0\n}", "Requests, and the answers that they must get.";
    Declaration "props" COMPONENT, " ${1:alias.Type}", "Takes the component's props from a Go struct.";
    Declaration "js" PAGE | COMPONENT, " \"./$1.js\"", "Loads a script.";
};

/// The HTTP methods that an `api` declaration may use.
pub const METHODS: Words = Words("GET POST PUT PATCH DELETE");
/// The basic types in `props`, `emits`, `exports` and `client` blocks.
pub const SCALARS: Words = Words("string int float bool");
/// The types that a route parameter may have.
pub const PARAMETER_TYPES: Words = Words("string int int64 uint uint64 bool float64");
pub const PERSIST_SCOPES: Words = Words("local session");
pub const STRUCTURED_DATA: Words = Words("Article WebPage");
pub const GO_TARGETS: Words = Words("build server client");
pub const CORS_OPTIONS: Words = Words("origins methods headers expose credentials maxAge");
pub const POLICY_VERBS: Words = Words("match apply require deny allow except waive");
/// The words that may follow `require` in a `policy` block.
pub const REQUIREMENTS: Words = Words("csrf guard header max_body no_secrets_in_bundle");
/// The words that may follow `deny` in a `policy` block.
pub const DENIALS: Words = Words("public raw_html roleless_contract");
