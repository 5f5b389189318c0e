//! The report of `contains`.

use serde_json::{Value, json};

use super::deployments::place_name;
use super::page::{Block, Page, Tone};
use super::render::Printable;
use crate::actions::packages::{Holds, PackageHolder, Search};
use crate::words::{count, list};

fn row(holder: &PackageHolder) -> Option<Vec<String>> {
    let holds = match &holder.holds {
        Holds::Yes(urls) => list(urls),
        Holds::Unknown => "unknown: no whole list of packages is recorded".into(),
        Holds::No => return None,
    };
    let name = format!("{}{}", holder.name, if holder.is_withdrawn { " (withdrawn)" } else { "" });
    Some(vec![name, holds, list(holder.places.iter().map(place_name))])
}

impl Printable for Search {
    fn page(&self) -> Page {
        let (holding, others): (Vec<_>, Vec<_>) =
            self.holders.iter().partition(|each| matches!(each.holds, Holds::Yes(_)));
        let unknown = others.iter().filter(|each| each.holds == Holds::Unknown).count();
        let (tone, unknown) = match (holding.len(), unknown) {
            (0, 0) if !self.holders.is_empty() => (Tone::Good, String::new()),
            (_, 0) => (Tone::Caution, String::new()),
            (_, unknown) => (Tone::Caution, format!(", and unknown for {unknown}")),
        };
        let all = count(self.holders.len(), "release");
        let mut page = Page::default();
        page.add(Block::Title(tone, format!("{} is in {} of {all}{unknown}", self.package, holding.len())));
        let rows: Vec<_> = holding.into_iter().chain(others).filter_map(row).collect();
        page.blocks.extend((!rows.is_empty()).then_some(Block::Table(&["Release", "Holds", "Runs in"], rows)));
        if self.holders.iter().all(|each| each.holds == Holds::Unknown) {
            let advice = "If this clone has not fetched the records, run `release-gate sync --fetch`. A release has a \
                          list of packages once `inputs.sbom` names one.";
            page.add(Block::Text(advice.into()));
        }
        page
    }

    fn json(&self) -> impl serde::Serialize {
        let entry = |holder: &PackageHolder| {
            let (holds, packages) = match &holder.holds {
                Holds::Yes(urls) => ("yes", &urls[..]),
                Holds::No => ("no", &[][..]),
                Holds::Unknown => ("unknown", &[][..]),
            };
            let environments: Vec<_> = holder.places.iter().map(|place| &place.environment).collect();
            json!({
                "name": holder.name,
                "holds": holds,
                "packages": packages,
                "withdrawn": holder.is_withdrawn,
                "environments": environments,
            })
        };
        json!({ "package": self.package, "releases": self.holders.iter().map(entry).collect::<Value>() })
    }
}
