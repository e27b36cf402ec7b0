//! Quick fixes: those that faults carry, and those that need a look at the whole file.

use super::Request;
use crate::gwdk::at::At;
use crate::gwdk::fault::{Fault, Fix, Quote};
use crate::gwdk::names::Kind;
use crate::gwdk::project::{MAX_NAME_BYTES, Summary, Topic};
use crate::gwdk::syntax::{Content, FileKind, is_name, trim};
use crate::lang::Action;
use crate::limits::Capped;
use crate::text::{Edit, Span, Text};

impl Request<'_> {
    /// Offers the fixes of the faults on the lines of `span`.
    pub fn actions(&self, faults: &[&Fault], span: &Span, text: &Text, out: &mut Capped<Action>) {
        let lines = At::line(self.source(), span.start).to(At::line(self.source(), span.end));
        let ending = text.line_ending().unwrap_or("\n");
        for fault in faults
            .iter()
            .filter(|fault| fault.at.start() <= lines.end() && lines.start() <= fault.at.end())
        {
            let whole_file = match fault.code {
                "unknown_gowdk_use_alias" => self.add_use(fault.at),
                "old_action_block_syntax" | "old_api_block_syntax" => {
                    self.one_line_endpoint(fault.at)
                }
                _ => None,
            };
            for Fix { title, at, text: new } in fault.fix.iter().chain(&whole_file) {
                let mut places = vec![*at];
                places.extend(self.closing_partner(*at));
                if places.iter().all(|at| text.first_replaced(at.span()).is_none()) {
                    let edits = places
                        .iter()
                        .map(|at| Edit { span: at.span(), text: new.replace('\n', ending) });
                    let fixes = Some(fault.diagnostic());
                    out.push(Action {
                        title: title.clone(),
                        kind: Action::QUICK_FIX,
                        fixes,
                        edits: Some(edits.collect()),
                    });
                }
            }
        }
    }

    /// The same part of the closing tag's name, if `at` is a part of an opening tag's.
    fn closing_partner(&self, at: At) -> Option<At> {
        let file = &self.analysis.file;
        let Content::Markup(markup) = &file.block_at(at.start())?.content else { return None };
        let node = markup.before(at.start()).last()?;
        let is_in_name =
            !at.is_empty() && node.name.touches(at.start()) && node.name.touches(at.end());
        (is_in_name && file.source[node.closing] == file.source[node.name]).then(|| {
            let shift = node.closing.start() - node.name.start();
            At::new(at.start() + shift, at.end() + shift)
        })
    }

    /// Adds a `use` line, for the package that has the name which the alias qualifies.
    fn add_use(&self, alias: At) -> Option<Fix> {
        let (file, own) = (&self.analysis.file, self.project.own);
        if file.kind == FileKind::Layout {
            return None;
        }
        let name =
            own.mention_at(alias.end() + 1).map(|mention| (mention.kind, own.name_of(mention)));
        let (kind, name) = name.unwrap_or((Kind::Component, ""));
        let alias = &self.source()[alias];
        let homes = self.project.members(Topic::Named(kind, name)).map(Summary::package);
        let package = homes.max_by_key(|package| (*package == alias, *package != own.package()));
        let line = format!(
            "use {alias} \"{}\"",
            package.filter(|package| is_name(package)).unwrap_or("package")
        );
        let view = file.blocks_of("view").next().or(file.blocks.first())?;
        let start = At::line(self.source(), view.header.start()).start();
        Some(Fix {
            title: format!("Add {}", Quote(&line)),
            at: At::new(start, start),
            text: line + "\n\n",
        })
    }

    /// Replaces an old endpoint block, if no code would be lost with it.
    fn one_line_endpoint(&self, header: At) -> Option<Fix> {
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
