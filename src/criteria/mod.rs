//! `criteria.json`: what a release must show, written beforehand.

pub mod environments;
mod inputs;
mod keys;
mod load;
mod places;
pub mod schema;
mod slips;
pub mod strict;
mod stricter;
mod validate;

pub use keys::{Criteria, DEFAULT_TAGS};
pub use load::{CriteriaFile, LoadedCriteria, leaves, load};
pub use places::{FOLDER, PATH, is_settings_file, project_path};
