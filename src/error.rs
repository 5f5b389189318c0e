//! The one error type: a cause and the next step.

use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command could not do its job.
#[derive(Debug, Clone)]
pub struct Error {
    /// One line each; a file with several mistakes has several.
    pub causes: Vec<String>,
    pub next_step: Option<String>,
    /// The answer is "no" (exit 1), as opposed to "could not tell" (exit 2).
    pub is_refusal: bool,
    /// It may be over by the next attempt.
    pub may_pass: bool,
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self::several(vec![cause.into()])
    }

    pub fn several(causes: Vec<String>) -> Self {
        Self { causes, next_step: None, is_refusal: false, may_pass: false }
    }

    pub fn next(mut self, step: impl Into<String>) -> Self {
        self.next_step = Some(step.into());
        self
    }

    pub fn refusal(mut self) -> Self {
        self.is_refusal = true;
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.causes.join("; "))?;
        self.next_step.iter().try_for_each(|step| write!(f, ". {step}"))
    }
}

/// Says what was being attempted when a library call failed.
pub trait Context<T> {
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|error| {
            let chain = std::iter::successors(error.source(), |cause| cause.source());
            let mut text = format!("{attempt}: {error}");
            for cause in chain.map(ToString::to_string) {
                if !text.contains(&cause) {
                    text = format!("{text}: {cause}");
                }
            }
            Error::new(text)
        })
    }
}
