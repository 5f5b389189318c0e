//! One figure over many releases, as inline SVG.
//!
//! Each point has room for its value and its name. Where they do not all fit, they scroll, folded away below an overview.

use crate::report::html::escape;

const WIDTH: f64 = 340.0;
const HEIGHT: f64 = 122.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 88.0;
/// What one point takes, with its labels.
const SLOT_WIDTH: f64 = 76.0;
const LETTER_WIDTH: f64 = 7.0;
/// A finger cannot hit a narrower column.
const TAP_WIDTH: f64 = 28.0;
const AXIS_WIDTH: f64 = 44.0;
/// The most letters of a name under a point. A longer name keeps its end, which says the most.
const LONGEST_NAME: usize = 10;

/// One release or check along the horizontal axis.
pub struct ChartSlot {
    pub name: String,
    pub link: String,
    pub marker: Marker,
}

/// How a point is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    MainLine,
    Hotfix,
    /// A release that is not verified, with its state in words.
    Unverified(&'static str),
}

/// What was measured.
pub struct Measurement {
    pub number: f64,
    pub label: String,
    pub is_percent: bool,
}

/// One slot of one chart.
pub struct Point<'a> {
    pub slot: &'a ChartSlot,
    /// `None` where the figure was not measured.
    pub value: Option<Measurement>,
}

/// Draws `points`, which are oldest first. The result is empty if the figure was never measured.
pub fn chart(title: &str, points: &[Point]) -> String {
    let Some(scale) = Scale::of(points) else { return String::new() };
    let mut main_line = points.iter().rev().filter(|point| point.slot.marker == Marker::MainLine);
    let latest = match main_line.next() {
        Some(Point { slot, value: Some(value) }) => format!("{} in {}", value.label, slot.name),
        Some(Point { slot, value: None }) => format!("not measured in {}", slot.name),
        None => String::new(),
    };
    let (title, latest) = (escape(title), escape(&latest));
    let longest = points.iter().filter_map(|point| point.value.as_ref()).map(|value| value.label.chars().count()).max();
    let width = points.len() as f64 * SLOT_WIDTH.max((longest.unwrap_or(0) + 1) as f64 * LETTER_WIDTH);
    let drawing = if width <= WIDTH {
        format!(r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}">{}</svg>"#, labelled(points, &scale, WIDTH))
    } else {
        format!(
            r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" aria-hidden="true">{}</svg>
<details><summary>Point by point</summary><div class="strip" tabindex="0" role="group" aria-label="{title}">
<svg width="{width}" height="{HEIGHT}">{}</svg></div></details>"#,
            overview(points, &scale),
            labelled(points, &scale, width)
        )
    };
    format!("<figure><figcaption>{title} <span>{latest}</span></figcaption>\n{drawing}</figure>\n")
}

/// The values at the bottom and at the top.
struct Scale {
    low: f64,
    high: f64,
    unit: &'static str,
}

impl Scale {
    fn of(points: &[Point]) -> Option<Self> {
        let values = || points.iter().filter_map(|point| point.value.as_ref());
        let numbers = || values().map(|value| value.number);
        if values().next()?.is_percent {
            let high = numbers().fold(1.0, f64::max).ceil();
            return Some(Self { low: numbers().fold(high - 1.0, f64::min).floor(), high, unit: "%" });
        }
        let high = numbers().fold(0.0, f64::max);
        Some(Self { low: numbers().fold(0.0, f64::min), high: if high > 0.0 { high } else { 1.0 }, unit: "" })
    }

    fn y(&self, value: &Measurement) -> f64 {
        BOTTOM - (value.number - self.low) / (self.high - self.low) * (BOTTOM - TOP)
    }
}

/// The main line, with a gap wherever it has no figure.
fn line(points: &[Point], scale: &Scale, x_of: impl Fn(usize) -> f64) -> String {
    let (mut path, mut command) = (String::new(), 'M');
    for (index, Point { value, .. }) in
        points.iter().enumerate().filter(|(_, point)| point.slot.marker != Marker::Hotfix)
    {
        let Some(value) = value else {
            command = 'M';
            continue;
        };
        path += &format!("{command}{:.1} {:.1}h0", x_of(index), scale.y(value));
        command = 'L';
    }
    format!(r#"<path class="line" d="{path}"/>"#)
}

fn mark(Point { slot, value }: &Point, scale: &Scale, x: f64) -> String {
    match (slot.marker, value.as_ref().map(|value| scale.y(value))) {
        (Marker::Unverified(_), _) => {
            format!(r#"<path class="cross" d="M{:.1} {}l6 6m0-6l-6 6"/>"#, x - 3.0, BOTTOM + 3.0)
        }
        (Marker::Hotfix, Some(y)) => format!(r#"<path class="hotfix" d="M{x:.1} {:.1}l4 4-4 4-4-4z"/>"#, y - 4.0),
        (Marker::MainLine, Some(y)) => format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3"/>"#),
        (_, None) => String::new(),
    }
}

/// The point's name and value in words, escaped for HTML.
fn in_words(Point { slot, value }: &Point) -> String {
    let said = match (slot.marker, value) {
        (Marker::Unverified(state), _) => state.to_owned(),
        (Marker::Hotfix, Some(value)) => format!("{}, a hotfix", value.label),
        (Marker::MainLine, Some(value)) => value.label.clone(),
        (_, None) => "not measured".into(),
    };
    escape(&format!("{}: {said}", slot.name))
}

/// A column that leads to the release. The list of releases does the same, so the keyboard skips these.
fn linked(Point { slot, .. }: &Point, middle: f64, width: f64, shapes: &str) -> String {
    let column = format!(r#"<rect x="{:.1}" width="{width:.2}" height="{HEIGHT}"/>"#, middle - width / 2.0);
    format!(r#"<a href="{}" tabindex="-1">{shapes}{column}</a>"#, slot.link)
}

/// Draws every point with its value and its name.
fn labelled(points: &[Point], scale: &Scale, width: f64) -> String {
    let step = width / points.len() as f64;
    let x_of = |index: usize| (index as f64 + 0.5) * step;
    let mut shapes = format!(r#"<path class="grid" d="M0 {BOTTOM}H{width}"/>{}"#, line(points, scale, x_of));
    for (index, point @ Point { slot, value }) in points.iter().enumerate() {
        let text = |y: f64, text: &str| format!(r#"<text x="{:.0}" y="{y:.0}">{}</text>"#, x_of(index), escape(text));
        let mut own = format!("<title>{}</title>", in_words(point));
        own += &mark(point, scale, x_of(index));
        own += &text(HEIGHT - 3.0, &end_of(&slot.name, LONGEST_NAME));
        own.extend(value.iter().map(|value| text(scale.y(value) - 8.0, &value.label)));
        shapes += &linked(point, x_of(index), step, &own);
    }
    shapes
}

/// Draws all points within one width, with an axis, and names only the ends and the extremes.
fn overview(points: &[Point], scale: &Scale) -> String {
    let step = (WIDTH - AXIS_WIDTH - 4.0) / points.len() as f64;
    let x_of = |index: usize| AXIS_WIDTH + (index as f64 + 0.5) * step;
    let mut shapes = String::new();
    for (number, y) in [(scale.high, TOP), (scale.low, BOTTOM)] {
        shapes += &format!(r#"<path class="grid" d="M{AXIS_WIDTH} {y}H{WIDTH}"/>"#);
        let (x, y, label) = (AXIS_WIDTH - 4.0, y + 4.0, short_number(number));
        shapes += &format!(r#"<text class="end" x="{x}" y="{y}">{label}{}</text>"#, scale.unit);
    }
    shapes += &line(points, scale, x_of);
    for (index, point) in points.iter().enumerate() {
        // So many dots would hide the line.
        let is_crowded = point.slot.marker == Marker::MainLine && step < 8.0;
        let shape = if is_crowded { String::new() } else { mark(point, scale, x_of(index)) };
        shapes += &if step < TAP_WIDTH { shape } else { linked(point, x_of(index), step, &shape) };
    }
    shapes += &extremes(points, scale, x_of);
    for (point, class, x) in [(points.first(), "start", AXIS_WIDTH), (points.last(), "end", WIDTH)] {
        let name = point.map(|point| escape(&end_of(&point.slot.name, 2 * LONGEST_NAME))).unwrap_or_default();
        shapes += &format!(r#"<text class="{class}" x="{x}" y="{}">{name}</text>"#, HEIGHT - 3.0);
    }
    shapes
}

/// A point that has a value, with its index among all points.
struct MeasuredPoint<'a> {
    index: usize,
    slot: &'a ChartSlot,
    value: &'a Measurement,
}

/// The highest and the lowest point, each with its name, and with room for a finger.
fn extremes(points: &[Point], scale: &Scale, x_of: impl Fn(usize) -> f64) -> String {
    let measured = || {
        let numbered = points.iter().enumerate();
        numbered
            .filter_map(|(index, point)| Some(MeasuredPoint { index, slot: point.slot, value: point.value.as_ref()? }))
    };
    let by_value = |one: &MeasuredPoint, other: &MeasuredPoint| one.value.number.total_cmp(&other.value.number);
    // Of equal points, the newest is named.
    let (highest, lowest) = (measured().max_by(by_value), measured().rev().min_by(by_value));
    let Some((highest, lowest)) = highest.zip(lowest).filter(|(high, low)| high.value.number > low.value.number) else {
        return String::new();
    };
    let labelled = |MeasuredPoint { index, slot, value }: MeasuredPoint, label_y: f64| {
        let (x, y) = (x_of(index), scale.y(value));
        let label = format!("{}: {}", end_of(&slot.name, LONGEST_NAME), value.label);
        let half = (label.chars().count() as f64 * LETTER_WIDTH / 2.0).min(WIDTH / 2.0);
        let middle = x.max(half).min(WIDTH - half);
        format!(
            r#"<a href="{}" tabindex="-1"><circle cx="{x:.1}" cy="{y:.1}" r="3"/><text x="{middle:.0}" y="{label_y}">{}</text><rect x="{:.1}" y="{:.1}" width="{}" height="{TAP_WIDTH}"/></a>"#,
            slot.link,
            escape(&label),
            x - TAP_WIDTH,
            y - TAP_WIDTH / 2.0,
            2.0 * TAP_WIDTH
        )
    };
    labelled(highest, TOP - 9.0) + &labelled(lowest, BOTTOM + 14.0)
}

fn end_of(name: &str, longest: usize) -> String {
    match name.char_indices().rev().nth(longest) {
        Some(_) => format!("…{}", name.chars().skip(name.chars().count() + 1 - longest).collect::<String>()),
        None => name.to_owned(),
    }
}

/// Writes a number briefly, so that it fits beside the axis.
fn short_number(value: f64) -> String {
    let rounded = if value.fract() == 0.0 { value } else { format!("{value:.2e}").parse().unwrap_or(value) };
    let plain = rounded.to_string();
    if plain.len() <= 6 { plain } else { format!("{value:.1e}") }
}
