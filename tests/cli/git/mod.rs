//! Git as people have it: work trees, clones, settings, hooks and servers.

mod changed_files;
mod clones;
mod hooks;
mod servers;
mod settings;
