//! Quick fixes: those that problems carry, and those that need a look at the whole file.

use super::Query;
use crate::gwdk::names::{MAX_NAME_BYTES, NameKind};
use crate::gwdk::problem::{Fix, Problem, Quote};
use crate::gwdk::project::{Summary, Topic};
use crate::gwdk::span::Span32;
use crate::gwdk::syntax::{Content, FileKind, is_name, trim};
use crate::lang::Action;
use crate::limits::Capped;
use crate::text::{Edit, Span, Text};

impl Query<'_> {
    /// Offers the fixes of the problems on the lines of `span`.
    pub fn actions(
        &self,
        problems: &[&Problem],
        span: &Span,
        text: &Text,
        out: &mut Capped<Action>,
    ) {
        let lines =
            Span32::line(self.source(), span.start).to(Span32::line(self.source(), span.end));
        let ending = text.line_ending().unwrap_or("\n");
        let is_on_lines = |at: Span32| at.start() <= lines.end() && lines.start() <= at.end();
        for problem in problems.iter().filter(|problem| is_on_lines(problem.at)) {
            let whole_file = match problem.code {
                "unknown_gowdk_use_alias" => self.add_use(problem.at),
                "old_action_block_syntax" | "old_api_block_syntax" => {
                    self.one_line_endpoint(problem.at)
                }
                _ => None,
            };
            for Fix { title, at, text: new } in problem.fix.iter().chain(&whole_file) {
                let mut spans = vec![*at];
                spans.extend(self.in_closing_tag(*at));
                if spans.iter().all(|at| text.first_replaced(at.span()).is_none()) {
                    let edit =
                        |at: &Span32| Edit { span: at.span(), text: new.replace('\n', ending) };
                    let edits = Some(spans.iter().map(edit).collect());
                    let fixes = Some(problem.diagnostic());
                    out.push(Action {
                        title: title.clone(),
                        kind: Action::QUICK_FIX,
                        fixes,
                        edits,
                    });
                }
            }
        }
    }

    /// If `at` is part of an opening tag's name, returns the same part of the closing tag's name.
    fn in_closing_tag(&self, at: Span32) -> Option<Span32> {
        let file = &self.analysis.file;
        let Content::Markup(markup) = &file.block_at(at.start())?.content else { return None };
        let node = markup.before(at.start()).last()?;
        let is_in_name =
            !at.is_empty() && node.name.touches(at.start()) && node.name.touches(at.end());
        (is_in_name && file.source[node.closing] == file.source[node.name]).then(|| {
            let shift = node.closing.start() - node.name.start();
            Span32::new(at.start() + shift, at.end() + shift)
        })
    }

    /// Adds a `use` line for an unknown alias. It picks a package that declares the name after the
    /// alias.
    fn add_use(&self, alias: Span32) -> Option<Fix> {
        let (file, own) = (&self.analysis.file, self.project.own);
        if file.kind == FileKind::Layout {
            return None;
        }
        let name =
            own.mention_at(alias.end() + 1).map(|mention| (mention.kind, own.name_of(mention)));
        let (kind, name) = name.unwrap_or((NameKind::Component, ""));
        let alias = &self.source()[alias];
        let declaring_files = self.project.members(Topic::Named(kind, name)).map(Summary::package);
        let package =
            declaring_files.max_by_key(|package| (*package == alias, *package != own.package()));
        let package = package.filter(|package| is_name(package)).unwrap_or("package");
        let line = format!("use {alias} \"{package}\"");
        let view = file.blocks_of("view").next().or(file.blocks.first())?;
        let start = Span32::line(self.source(), view.header.start()).start();
        let title = format!("Add {}", Quote(&line));
        Some(Fix { title, at: Span32::new(start, start), text: line + "\n\n" })
    }

    /// Replaces an old endpoint block, if no code would be lost with it.
    fn one_line_endpoint(&self, header: Span32) -> Option<Fix> {
        let (file, source) = (&self.analysis.file, self.source());
        let block = file.blocks.get(file.blocks.partition_point(|block| block.header < header))?;
        let name = if block.label.is_empty() { "Index" } else { &source[block.label] };
        if block.close.is_none() || !trim(&source[block.body]).is_empty() || !is_name(name) {
            return None;
        }
        let route =
            Some(file.value("route").unwrap_or("/")).filter(|it| it.len() <= MAX_NAME_BYTES);
        let exported = name[..1].to_ascii_uppercase() + &name[1..];
        let text = match &source[block.word] {
            "act" => format!("act {exported} POST \"{}\"", route?),
            _ => format!("api {exported} GET \"/api/{}\"", name.to_ascii_lowercase()),
        };
        Some(Fix { title: format!("Replace with {}", Quote(&text)), at: block.at(), text })
    }
}
