//! Licence expressions, such as `MIT OR Apache-2.0`.

use spdx::{Expression, LicenseItem, LicenseReq, Licensee, ParseMode};

/// Stands for a part that cannot be read. Its own words could be anything, such as a path.
const UNREADABLE: &str = "LicenseRef-unknown";
const LONGEST_EXPRESSION: usize = 2000;

/// Whether a licence lets a package ship, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LicenceStanding {
    Allowed,
    Unknown,
    Forbidden,
}

/// Parses an entry of `allowedLicenses`.
pub fn licensee(id: &str) -> Option<Licensee> {
    Licensee::parse_mode(id.trim(), ParseMode::LAX).ok()
}

fn parse(text: &str) -> Option<Expression> {
    Expression::parse_mode(text, ParseMode::LAX).ok()
}

/// The one expression that is stored for a package's licences. Where it lists several, all of them apply.
pub fn stored<'t>(parts: impl Iterator<Item = &'t str>) -> Option<String> {
    let is_plain =
        |part: &&str| part.len() <= LONGEST_EXPRESSION && !part.contains("NOASSERTION") && parse(part).is_some();
    let mut parts: Vec<_> = parts.map(|part| Some(part.trim()).filter(is_plain).unwrap_or(UNREADABLE)).collect();
    parts.sort_unstable();
    parts.dedup();
    match parts[..] {
        [] | [UNREADABLE] => None,
        [only] => Some(only.to_owned()),
        _ => Some(parts.iter().map(|part| format!("({part})")).collect::<Vec<_>>().join(" AND ")),
    }
}

/// The SPDX ids that an expression names.
pub fn ids_in(licence: &str) -> Vec<String> {
    let expression = parse(licence);
    expression
        .iter()
        .flat_map(Expression::requirements)
        .filter_map(|each| Some(each.req.license.id()?.name.to_owned()))
        .collect()
}

/// Whether the allowed licences are enough to use a package.
/// An exception (`WITH`) only grants more, so it is allowed wherever its licence is.
pub fn judge(licence: Option<&str>, allowed: &[Licensee]) -> LicenceStanding {
    let Some(expression) = licence.and_then(parse) else { return LicenceStanding::Unknown };
    let is_allowed = |needed: &LicenseReq| {
        let bare = LicenseReq { addition: None, ..needed.clone() };
        allowed.iter().any(|each| each.satisfies(needed) || each.satisfies(&bare))
    };
    if expression.evaluate(is_allowed) {
        LicenceStanding::Allowed
    } else if expression.evaluate(|needed| is_allowed(needed) || matches!(needed.license, LicenseItem::Other(_))) {
        LicenceStanding::Unknown
    } else {
        LicenceStanding::Forbidden
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_needs_one_licence_and_a_sum_needs_all() {
        let allowed = ["MIT", "Apache-2.0"].map(|id| licensee(id).unwrap());
        for (parts, standing) in [
            (&["(MIT OR GPL-3.0-only)"][..], LicenceStanding::Allowed),
            (&["MIT/Apache-2.0"], LicenceStanding::Allowed),
            (&["Apache-2.0 WITH LLVM-exception"], LicenceStanding::Allowed),
            (&["MIT AND GPL-3.0"], LicenceStanding::Forbidden),
            (&["MIT", "GPL-3.0-or-later"], LicenceStanding::Forbidden),
            (&["SEE LICENSE IN /home/ann/x", "GPL-3.0-only"], LicenceStanding::Forbidden),
            (&["MIT", "Ours, all ours"], LicenceStanding::Unknown),
            (&["MIT-ish"], LicenceStanding::Unknown),
            (&["MIT with a clause that forbids selling it"], LicenceStanding::Unknown),
            (&["LicenseRef-ours OR GPL-3.0-only"], LicenceStanding::Unknown),
            (&["NOASSERTION"], LicenceStanding::Unknown),
            (&[], LicenceStanding::Unknown),
        ] {
            assert!(judge(stored(parts.iter().copied()).as_deref(), &allowed) == standing, "{parts:?}");
        }
    }
}
