//! Where the criteria are kept.

pub const FOLDER: &str = ".release-gate";
pub const PATH: &str = ".release-gate/criteria.json";

pub fn project_path(name: &str) -> String {
    format!("{FOLDER}/projects/{name}.json")
}

pub fn is_own_file(path: &str) -> bool {
    path.strip_prefix(FOLDER).is_some_and(|rest| rest.starts_with('/'))
}
