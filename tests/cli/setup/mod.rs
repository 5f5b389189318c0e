//! Setting a project up: `init`, the criteria and the pipelines.

mod ci_examples;
mod criteria;
mod init;
