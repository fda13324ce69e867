//! How time and memory grow with size, as one picture.

use std::error::Error;
use std::path::Path;

use plotters::prelude::*;

use crate::measure::Measurement;

pub type Curve = (&'static str, Vec<(usize, Measurement)>);

/// A panel for each family, with seconds on the left axis and megabytes on the right.
pub fn draw(path: &Path, curves: &[Curve]) -> Result<(), Box<dyn Error>> {
    let rows = curves.len().div_ceil(3);
    let page = SVGBackend::new(path, (1020, 270 * rows as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let (time, memory) = (RGBColor(0, 90, 181), RGBColor(200, 70, 0));
    let plain = |number: &f64| format!("{}", (number * 1000.0).round() / 1000.0);
    // On a logarithmic axis the other labels would run into each other.
    let sparse = |number: &f64| {
        Some(plain(number)).filter(|text| text.starts_with(['1', '2', '5'])).unwrap_or_default()
    };
    for (panel, (name, points)) in page.split_evenly((rows, 3)).iter().zip(curves) {
        let (Some(first), Some(last)) = (points.first(), points.last()) else { continue };
        let sizes = || (first.0 as f64 * 0.9..last.0 as f64 * 1.1).log_scale();
        let mut builder = ChartBuilder::on(panel);
        builder
            .caption(name, ("sans-serif", 18))
            .margin(10)
            .x_label_area_size(34)
            .y_label_area_size(48)
            .right_y_label_area_size(52);
        let mut chart = builder
            .build_cartesian_2d(sizes(), (0.001..100.0).log_scale())?
            .set_secondary_coord(sizes(), (1.0..100_000.0).log_scale());
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .x_desc("size")
            .y_desc("seconds")
            .x_label_formatter(&sparse)
            .y_label_formatter(&plain);
        mesh.y_label_style(("sans-serif", 12, &time)).draw()?;
        chart
            .configure_secondary_axes()
            .y_desc("MB")
            .y_label_formatter(&plain)
            .label_style(("sans-serif", 12, &memory))
            .draw()?;
        let series =
            |value: fn(&Measurement) -> f64| points.iter().map(move |(size, run)| (*size as f64, value(run)));
        chart.draw_series(
            LineSeries::new(series(|run| run.seconds), time.filled().stroke_width(2)).point_size(3),
        )?;
        chart.draw_secondary_series(LineSeries::new(series(|run| run.megabytes), memory).point_size(3))?;
    }
    Ok(page.present()?)
}
