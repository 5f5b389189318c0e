//! Where the criteria are kept.

/// Holds the criteria and the signers, at the top of the repository.
pub const FOLDER: &str = ".release-gate";
/// The criteria that every project's own file is merged over.
pub const PATH: &str = ".release-gate/criteria.json";

/// A project's own criteria, from the top of the repository.
pub fn project_path(name: &str) -> String {
    format!("{FOLDER}/projects/{name}.json")
}

/// Whether a path from the top of the repository lies in `FOLDER`.
pub fn is_settings_file(path: &str) -> bool {
    path.strip_prefix(FOLDER).is_some_and(|rest| rest.starts_with('/'))
}
