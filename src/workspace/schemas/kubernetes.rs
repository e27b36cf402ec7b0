//! Kubernetes: where a resource's schema is, and which files are Helm templates or Kustomize patches.

use std::path::{Path, PathBuf};

use super::address;
use super::local::LocalFiles;
use crate::text::Uri;
use crate::values::Value;
use crate::workspace::Root;

const BUILT_IN: &str = "https://raw.githubusercontent.com/yannh/kubernetes-json-schema/master";
const DEFAULT_VERSION: &str = "1.34.1";
const DEFAULT_STORE: &str = "https://raw.githubusercontent.com/datreeio/CRDs-catalog/main";
/// What `yaml.schemas` may have in the place of a URL.
pub const KEYWORD: &str = "kubernetes";

/// The API groups that are part of Kubernetes, less their `.k8s.io`. A group with no dot always is.
#[rustfmt::skip]
const BUILT_IN_GROUPS: [&str; 16] = [
    "admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization",
    "certificates", "coordination", "discovery", "events", "flowcontrol.apiserver", "networking",
    "node", "rbac.authorization", "resource", "scheduling", "storage",
];
const SHORT_GROUPS: [&str; 6] = ["", "apps", "autoscaling", "batch", "extensions", "policy"];

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// How many folders above a file are searched for a kustomization that lists it.
const MAX_PATCH_DEPTH: usize = 4;

#[derive(Clone, PartialEq)]
pub struct KubernetesSettings {
    version: String,
    /// The URL of the store of custom resources' schemas, unless that is off.
    store: Option<String>,
}

impl Default for KubernetesSettings {
    fn default() -> Self {
        KubernetesSettings::read(&serde_json::Value::Null)
    }
}

/// Where a kind's schema is, if it has one.
pub struct KindSchema {
    pub uri: Uri,
    pub is_built_in: bool,
}

impl KubernetesSettings {
    pub fn read(yaml: &serde_json::Value) -> Self {
        let is_version =
            |text: &&str| text.split('.').map(str::parse::<u32>).map(|it| it.is_ok()).eq([true; 3]);
        let version = yaml["kubernetesVersion"]
            .as_str()
            .map(|it| it.trim_start_matches('v'))
            .filter(is_version);
        let store = &yaml["kubernetesCRDStore"];
        let url = store["url"].as_str().filter(|url| address::absolute(url).is_some());
        KubernetesSettings {
            version: version.unwrap_or(DEFAULT_VERSION).into(),
            store: (store["enable"] != false)
                .then(|| url.unwrap_or(DEFAULT_STORE).trim_end_matches('/').into()),
        }
    }

    /// The schema of every built-in kind.
    pub fn all(&self) -> Uri {
        self.built_in("all")
    }

    fn built_in(&self, name: &str) -> Uri {
        Uri::new(&format!("{BUILT_IN}/v{}-standalone-strict/{name}.json", self.version))
    }

    /// The names go into a URL, so each must have the form that Kubernetes requires.
    pub fn schema(&self, api_version: &str, kind: &str) -> Option<KindSchema> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_word =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let is_version = is_word(version) && matches!(version.as_bytes(), [b'v', b'0'..=b'9', ..]);
        if !is_version
            || !is_word(kind)
            || !kind.starts_with(|first: char| first.is_ascii_uppercase())
        {
            return None;
        }
        let kind = kind.to_lowercase();
        let is_built_in = SHORT_GROUPS.contains(&group)
            || group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN_GROUPS.contains(&name));
        let uri = match group.split('.').next().unwrap_or_default() {
            "" if is_built_in => self.built_in(&format!("{kind}-{version}")),
            first if is_built_in => self.built_in(&format!("{kind}-{first}-{version}")),
            _ if group.contains('.') && group.split(['.', '-']).all(is_word) => {
                let (store, group) = (self.store.as_ref()?, group.to_lowercase());
                Uri::new(&match group.ends_with(".openshift.io") {
                    true => format!("{store}/openshift/v4.15-strict/{kind}_{group}_{version}.json"),
                    false => format!("{store}/{group}/{kind}_{version}.json"),
                })
            }
            _ => return None,
        };
        Some(KindSchema { uri, is_built_in })
    }
}

/// Whether a file is in the `templates` folder of a Helm chart.
pub fn is_helm_template(doc: &Uri, root: &Root) -> bool {
    let Some(path) = doc.as_str().contains("/templates/").then(|| doc.to_file_path()).flatten()
    else {
        return false;
    };
    let templates = path.ancestors().filter(|folder| folder.ends_with("templates"));
    let mut charts = templates.map(|folder| folder.with_file_name("Chart.yaml"));
    charts.any(|chart| root.contains(&chart) && chart.is_file())
}

/// Whether a kustomization in the file's folder, or in one just above, lists it as a patch.
pub fn is_patch(
    doc: &Uri,
    local: &std::sync::Arc<LocalFiles>,
    root: &Root,
    max_bytes: usize,
) -> bool {
    let Some(path) = doc.to_file_path() else { return false };
    let lists_it = |folder: &Path, name: &str| {
        let file = Some(folder.join(name)).filter(|file| file.is_file())?;
        let file = local.version(&Uri::from_file_path(&file)).read(root, max_bytes).ok()?;
        let lists =
            ["patches", "patchesStrategicMerge"].into_iter().filter_map(|key| file.root().get(key));
        let mut listed = lists
            .flat_map(Value::items)
            .filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
        Some(listed.any(|written| folder.join(written).components().collect::<PathBuf>() == path))
    };
    let mut folders = path.ancestors().skip(1).take(MAX_PATCH_DEPTH);
    folders
        .any(|folder| KUSTOMIZATIONS.iter().find_map(|name| lists_it(folder, name)) == Some(true))
}
