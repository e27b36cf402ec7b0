//! The output formats of `check`. Each writes findings as they come.

mod github;
mod human;
mod json;
mod reporter;
mod sarif;
mod stream;

pub use self::reporter::{Reporter, Summary};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OutputFormat {
    Human,
    Json,
    Github,
    Sarif,
}

impl OutputFormat {
    pub fn reporter(self) -> Box<dyn Reporter> {
        match self {
            Self::Human => Box::new(human::HumanReporter),
            Self::Json => Box::new(json::JsonReporter::new()),
            Self::Github => Box::new(github::GitHubReporter),
            Self::Sarif => Box::new(sarif::SarifReporter::new()),
        }
    }
}
