//! The one error type: a cause and the next step.

use std::fmt::{self, Display};

/// Fails with an `Error`, unless another type is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command could not do its job.
#[derive(Debug, Clone)]
pub struct Error {
    /// Each cause is one line. A file with several mistakes has several causes.
    pub causes: Vec<String>,
    pub next_step: Option<String>,
    pub kind: ErrorKind,
    /// The stable code of the obstacle behind it, if there is one.
    pub code: Option<&'static str>,
}

/// What an error means to the caller.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ErrorKind {
    /// There is no answer.
    CouldNotTell,
    /// There is no answer, but the next attempt may give one.
    Transient,
    /// The answer is "no".
    Refusal,
    /// The answer is "not until someone approves".
    NeedsPerson,
    /// Whoever read the output has left, so there is nobody to tell.
    ClosedPipe,
}

impl Error {
    /// One cause and no next step, of the kind `CouldNotTell`.
    pub fn new(cause: impl Into<String>) -> Self {
        Self::several(vec![cause.into()])
    }

    /// As `new`, with a line for each cause.
    pub fn several(causes: Vec<String>) -> Self {
        Self { causes, next_step: None, kind: ErrorKind::CouldNotTell, code: None }
    }

    /// Sets what the user should do about it, in place of any earlier advice.
    pub fn next(mut self, step: impl Into<String>) -> Self {
        self.next_step = Some(step.into());
        self
    }

    /// Sets the kind, which decides the exit code.
    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    /// Makes it a "no", which exits with 1.
    pub fn refusal(self) -> Self {
        self.of_kind(ErrorKind::Refusal)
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
