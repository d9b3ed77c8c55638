//! An SVG line chart of the scores, with the runs evenly spaced.

use crate::report::text::escape_html;

const LEFT: f64 = 50.0;
const RIGHT: f64 = 780.0;
const TOP: f64 = 15.0;
const BOTTOM: f64 = 215.0;
const MAX_GRID_STEPS: f64 = 5.0;

pub fn render_chart(scores: &[(String, f64)]) -> String {
    let (Some((first_date, first_score)), Some((last_date, last_score))) = (scores.first(), scores.last()) else {
        return String::new();
    };
    let grid = compute_grid(scores.iter().map(|(_, score)| *score));
    let (low, high) = (grid[0], grid[grid.len() - 1]);
    let get_y = |score: f64| BOTTOM - (BOTTOM - TOP) * (score - low) / (high - low);
    let label = format!("The score has gone from {first_score:.2}% to {last_score:.2}%");
    let mut svg = format!(r#"<svg viewBox="0 0 800 245" role="img" aria-label="{label}">"#);
    for score in grid {
        let y = get_y(score);
        svg += &format!(r#"<line x1="{LEFT}" x2="{RIGHT}" y1="{y:.1}" y2="{y:.1}"/>"#);
        svg += &format!(r#"<text x="{}" y="{:.1}" text-anchor="end">{score}%</text>"#, LEFT - 10.0, y + 4.0);
    }
    let (mut points, mut circles, radius) = (Vec::new(), String::new(), if scores.len() > 60 { 2 } else { 4 });
    for (index, (date, score)) in scores.iter().enumerate() {
        let (x, y) = (LEFT + (RIGHT - LEFT) * index as f64 / (scores.len() - 1).max(1) as f64, get_y(*score));
        let title = format!("<title>{}: {score:.2}%</title>", escape_html(date));
        points.push(format!("{x:.1},{y:.1}"));
        circles += &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}">{title}</circle>"#);
    }
    svg += &format!(r#"<polyline points="{}"/>{circles}"#, points.join(" "));
    for (x, anchor, date) in [(LEFT, "start", first_date), (RIGHT, "end", last_date)].into_iter().take(scores.len()) {
        svg += &format!(r#"<text x="{x}" y="238" text-anchor="{anchor}">{}</text>"#, escape_html(date));
    }
    svg + "</svg>\n"
}

/// Returns at least two evenly spaced round values whose range includes all `scores`.
fn compute_grid(scores: impl Iterator<Item = f64>) -> Vec<f64> {
    let (min, max) = scores.fold((100f64, 0f64), |(min, max), score| (min.min(score), max.max(score)));
    let step = [1.0, 2.0, 5.0, 10.0].into_iter().find(|step| max - min < step * MAX_GRID_STEPS).unwrap_or(20.0);
    let low = (min / step).floor().min(100.0 / step - 1.0);
    let high = (max / step).ceil().max(low + 1.0);
    (low as u32..=high as u32).map(|index| f64::from(index) * step).collect()
}

#[test]
fn computes_a_grid_of_nonzero_height_around_the_scores() {
    assert_eq!(compute_grid([61.5, 78.0].into_iter()), [60.0, 65.0, 70.0, 75.0, 80.0]);
    assert_eq!([100.0, 0.0].map(|score| compute_grid([score].into_iter())), [[99.0, 100.0], [0.0, 1.0]]);
}
