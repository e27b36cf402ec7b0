//! Finds the component calls and the layout parents that lead back to their own file.
//!
//! Files and their uses of one another form a graph. A use is part of a cycle if both of its files
//! are in the same strongly connected component of that graph, here called a *group*. The groups are
//! cached until a file's declarations or uses change, so checking every file walks the graph once.

use foldhash::HashMap;

use super::summary::{Summary, Topic, hash};
use super::tables::Project;
use crate::gwdk::name_map::NameMap;
use crate::gwdk::names::Mention;
use crate::text::Uri;

/// The uses in the project's own file that lead back to it, in order. Of several uses of one other
/// file, only the first is returned.
pub fn cycles<'t>(project: &Project<'t>) -> Vec<&'t Mention> {
    let own = project.own;
    let own_key = own.own_key();
    if own.links().next().is_none() {
        return Vec::new();
    }
    let mut cache = project.cache().lock();
    let groups = &mut cache.groups[usize::from(project.is_certain())];
    let is_used = project.members(Topic::Mentions(own_key)).any(|file| file.uri != own.uri);
    if is_used {
        find_groups(project, groups);
    }
    let is_in_own_group = |file: &Summary| groups.get(&file.uri) == groups.get(&own.uri);
    let mut seen = NameMap::default();
    let mut leads_back = |key| {
        key == own_key
            || (is_used
                && seen.add(hash(key))
                && project.declaring_file(key, own).is_some_and(is_in_own_group))
    };
    let uses = own.mentions.iter().filter(|used| used.kind == own_key.kind && !used.declares);
    uses.filter(|used| !own.is_closing(used) && own.key(used).is_some_and(&mut leads_back))
        .collect()
}

/// Gives a group number to each file that the project's own file leads to and that has none yet.
///
/// This is the path-based algorithm for strongly connected components, without recursion. Only
/// finished groups are stored, so it can be cancelled at any step.
fn find_groups<'t>(project: &Project<'t>, groups: &mut HashMap<Uri, usize>) {
    // The files that were reached and have no group yet, and each one's index in that list.
    let mut open: Vec<&'t Summary> = Vec::new();
    let mut indexes: HashMap<&Uri, usize> = HashMap::default();
    // The indexes at which a group may start. A use of an open file joins the groups since that file.
    let mut starts: Vec<usize> = Vec::new();
    // The files on the current path, each with the uses that have not been followed.
    let mut path = Vec::new();
    let mut next = Some(project.own);
    loop {
        if let Some(file) = next.take().filter(|file| !groups.contains_key(&file.uri)) {
            let index = *indexes.entry(&file.uri).or_insert(open.len());
            if index == open.len() {
                open.push(file);
                starts.push(index);
                path.push((index, file.links()));
            }
            while starts.pop_if(|start| *start > index).is_some() {}
        }
        let Some((index, links)) = path.last_mut() else { return };
        if let Some(key) = links.next() {
            next = project.declaring_file(key, open[*index]);
            continue;
        }
        if let Some(start) = starts.pop_if(|start| start == index) {
            let group = groups.len();
            groups.extend(open.drain(start..).map(|file| (file.uri.clone(), group)));
        }
        path.pop();
    }
}
