//! A figure over the releases, as inline SVG.

use super::html::escape;

const WIDTH: f64 = 320.0;
const LEFT: f64 = 36.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 100.0;
/// Beyond this, dots would hide the line.
const MAX_DOTS: usize = 60;

pub struct Point {
    pub release: String,
    pub value: f64,
    pub label: String,
}

/// It must fit beside the axis.
fn short_number(value: f64) -> String {
    let scientific = format!("{value:.1e}");
    let plain = if value.fract() == 0.0 { value } else { format!("{value:.2e}").parse().unwrap_or(value) }.to_string();
    if plain.len() <= 5 { plain } else { scientific }
}

/// One slot for each release, oldest first. A release that did not measure the figure is a gap.
pub fn chart(title: &str, unit: &str, slots: &[Option<Point>]) -> String {
    let title = escape(title);
    let points = || slots.iter().flatten();
    let (Some(first), Some(last)) = (points().next(), points().next_back()) else {
        return format!("<figure><figcaption>{title} <span>not measured</span></figcaption></figure>\n");
    };
    let values = || points().map(|point| point.value);
    let (low, high) = if unit == "%" {
        let high = values().fold(1.0, f64::max).ceil();
        (values().fold(high - 1.0, f64::min).floor(), high)
    } else {
        let high = values().fold(0.0, f64::max);
        (values().fold(0.0, f64::min), if high > 0.0 { high } else { 1.0 })
    };
    let place = |index: usize, point: &Point| {
        let along = if slots.len() > 1 { index as f64 / (slots.len() - 1) as f64 } else { 0.5 };
        (LEFT + 6.0 + along * (WIDTH - LEFT - 12.0), BOTTOM - (point.value - low) / (high - low) * (BOTTOM - TOP))
    };
    let mut shapes = String::new();
    for (value, y) in [(high, TOP), (low, BOTTOM)] {
        shapes += &format!(
            r#"<path class="grid" d="M{LEFT} {y}H{WIDTH}"/><text x="{}" y="{}" text-anchor="end">{}{unit}</text>"#,
            LEFT - 4.0,
            y + 4.0,
            short_number(value)
        );
    }
    let placed: Vec<_> =
        slots.iter().enumerate().map(|(index, slot)| slot.as_ref().map(|point| (place(index, point), point))).collect();
    for stretch in placed.split(Option::is_none).filter(|stretch| !stretch.is_empty()) {
        let corners: Vec<_> = stretch.iter().flatten().map(|((x, y), _)| format!("{x:.1},{y:.1}")).collect();
        shapes += &format!(r#"<polyline points="{}"/>"#, corners.join(" "));
        for ((x, y), point) in stretch.iter().flatten().filter(|_| slots.len() <= MAX_DOTS || stretch.len() == 1) {
            shapes += &format!(
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="3"><title>{}: {}</title></circle>"#,
                escape(&point.release),
                escape(&point.label)
            );
        }
    }
    let [from, to, then, now] = [&first.release, &last.release, &first.label, &last.label].map(|text| escape(text));
    format!(
        r#"<figure><figcaption>{title} <span>{now} in {to}</span></figcaption>
<svg viewBox="0 0 {WIDTH} 120" role="img" aria-label="{title}: {then} in {from}, {now} in {to}">{shapes}
<text x="{LEFT}" y="116">{from}</text><text x="{WIDTH}" y="116" text-anchor="end">{to}</text></svg></figure>
"#
    )
}
