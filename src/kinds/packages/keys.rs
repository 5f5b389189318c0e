//! The criteria on packages.

use super::{licence, url};
use crate::kinds::shared::direction::{holds_all, undo_if, undo_if_longer};
use crate::kinds::shared::keys::{entries, sections};
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::waiver::{Waiver, accept_no_more};

sections! {
    /// Which packages and licences may ship.
    pub struct Packages {
        /// SPDX ids, such as `MIT`. A package that offers a choice needs one of them.
        pub allowed_licenses: Vec<String>,
        /// Package URLs that may not ship. One with no version stands for all.
        pub denied: Vec<String>,
        /// Packages that may ship despite either.
        pub accepted: Vec<AcceptedPackage>,
    }
}

entries! {
    /// One package that is excused.
    pub struct AcceptedPackage {
        /// Its package URL. One with no version stands for all.
        pub package: String,
        /// Why it may ship.
        pub reason: String,
        /// The last day, such as 2027-03-01.
        #[serde(default)]
        pub until: Option<String>,
    }
}

impl AcceptedPackage {
    /// Its reason and last day, in the form that every kind of acceptance shares.
    pub fn waiver(&self) -> Waiver<'_> {
        Waiver { ticket: None, reason: &self.reason, until: self.until.as_deref() }
    }
}

impl Packages {
    pub(super) fn validate(&self, found: &mut Mistakes) {
        const NO_URL: &str = "must be a package URL, such as pkg:npm/left-pad or pkg:npm/left-pad@1.3.0";
        for (index, id) in self.allowed_licenses.iter().enumerate() {
            let cause = "must be one licence's SPDX id, such as MIT or Apache-2.0";
            found.add_if(licence::licensee(id).is_none(), format!("packages.allowedLicenses.{index}"), cause);
        }
        for (index, denied) in self.denied.iter().enumerate() {
            found.add_if(url::PackagePattern::parse(denied).is_none(), format!("packages.denied.{index}"), NO_URL);
        }
        for (index, accepted) in self.accepted.iter().enumerate() {
            let key = format!("packages.accepted.{index}");
            found.add_if(url::PackagePattern::parse(&accepted.package).is_none(), format!("{key}.package"), NO_URL);
            found.check_waiver(&key, accepted.waiver());
        }
    }

    pub(super) fn undo_tightenings(&mut self, before: &Self) {
        let (allowed, allowed_before) = (&mut self.allowed_licenses, &before.allowed_licenses);
        // An empty list states no gate, and so allows every licence.
        let allows_no_more = allowed_before.is_empty() || (!allowed.is_empty() && holds_all(allowed_before, allowed));
        undo_if(allows_no_more, allowed, allowed_before);
        undo_if_longer(&mut self.denied, &before.denied);
        let accepts_no_more = accept_no_more(&self.accepted, &before.accepted, |each| (&each.package, each.waiver()));
        let had_no_gate = before.allowed_licenses.is_empty() && before.denied.is_empty();
        undo_if(accepts_no_more || had_no_gate, &mut self.accepted, &before.accepted);
    }
}
