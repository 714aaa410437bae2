//! `quasirand plot`.

mod dots;

use std::{ops::Range, path::PathBuf};

use clap::Args;
use plotters::{coord::Shift, prelude::*, style::register_font};
use quasirand::{Device, Generator, Layout, Scramble};

use crate::{
    Result, count,
    dtype::{Value, typed},
    sequence::{self, Selection},
    sink::Sink,
};

const MAX_POINTS: u128 = 1 << 16;
const MAX_GRID: usize = 8;
/// A panel with more has small dots, which an SVG holds as paths.
const MAX_LARGE_DOTS: usize = 4096;
/// Carried in the program, so that no font need be installed.
const FONT: &str = "sans-serif";
const TITLE_HEIGHT: u32 = 44;

#[derive(Args)]
#[command(after_help = "Examples:
  quasirand plot -n 1024 --compare -o points.png
  quasirand plot -n 1024 --pair 20,21 --scramble owen --seed 1 -o pair.svg
  quasirand plot -n 256 -d 5 --dist normal --scramble owen -o grid.png")]
pub struct Options {
    /// Draw every pair of this many dimensions, at most 8 [default: one for each --column, or 2, or enough for --pair]
    #[arg(short, long, value_name = "D", value_parser = count::parse::<usize>)]
    dims: Option<usize>,
    /// Draw only these two dimensions, counted from 0
    #[arg(long, value_name = "I,J", value_parser = parse_pair)]
    pair: Option<[usize; 2]>,
    /// Draw pseudo-random points of the same distribution beside them
    #[arg(long)]
    compare: bool,
    /// The picture: a .png or .svg file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    sequence: sequence::Options,
}

fn parse_pair(text: &str) -> std::result::Result<[usize; 2], String> {
    let (first, second) = text.split_once(',').ok_or("write two dimensions, such as 0,1")?;
    Ok([count::parse(first.trim())?, count::parse(second.trim())?])
}

/// Every pair of some dimensions of one set of points.
struct Panel {
    title: String,
    colour: RGBColor,
    columns: Vec<Vec<f64>>,
}

struct Picture {
    /// The name of each column's dimension.
    names: Vec<String>,
    /// Each column's range, the same in all panels.
    ranges: Vec<Range<f64>>,
    panels: Vec<Panel>,
}

pub fn run(options: &Options) -> Result {
    let extension = options.output.extension().map(|text| text.to_string_lossy().to_lowercase());
    let Some(extension @ ("png" | "svg")) = extension.as_deref() else {
        return Err("the picture's name must end in .png or .svg".into());
    };
    let (first, points) = (options.sequence.first_dim, options.sequence.points);
    if !(1..=MAX_POINTS).contains(&points) {
        return Err(format!("a plot shows 1 to {MAX_POINTS} points, not {points}").into());
    }
    let enough = options.pair.map_or(2, |[i, j]| i.max(j).saturating_sub(first).saturating_add(1));
    let sequence = options.sequence.resolve(options.dims, Some(enough), Layout::PointMajor)?;
    let available = first..first + sequence.dimensions;
    let dimensions: Vec<usize> = match options.pair {
        Some(pair) if pair.iter().all(|dimension| available.contains(dimension)) => pair.into(),
        Some(_) => {
            return Err(format!(
                "--pair must lie in the dimensions {first} to {}",
                available.end - 1
            )
            .into());
        }
        None if (2..=MAX_GRID).contains(&available.len()) => available.collect(),
        None => {
            return Err(format!(
                "a grid shows 2 to {MAX_GRID} dimensions; of more, choose two with --pair"
            )
            .into());
        }
    };

    let mut panels = Vec::new();
    let kinds =
        [("Sobol", RGBColor(20, 80, 160), false), ("pseudo-random", RGBColor(190, 80, 20), true)];
    for (name, colour, is_pseudo) in kinds.into_iter().take(1 + usize::from(options.compare)) {
        let column = |&dimension: &usize| {
            typed!(
                sequence.dtype,
                column(&options.sequence, &sequence, dimension - first, is_pseudo)
            )
        };
        let columns = dimensions.iter().map(column).collect::<Result<_>>()?;
        panels.push(Panel { title: format!("{points} {name} points"), colour, columns });
    }
    let ranges = (0..dimensions.len())
        .map(|k| range(panels.iter().flat_map(|panel| &panel.columns[k])))
        .collect::<Result<_>>()?;
    let name = |dimension: &usize| match sequence.names.get(dimension - first) {
        // XML cannot hold these.
        Some(name) => {
            name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
        }
        None => format!("dimension {dimension}"),
    };
    let picture = Picture { names: dimensions.iter().map(name).collect(), ranges, panels };

    let mut sink = Sink::open(Some(&options.output))?;
    options.sequence.announce(&sequence, options.sequence.offset);
    register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "the built-in font is damaged")?;
    sink.write(&if extension == "png" { picture.png()? } else { picture.svg()? })?;
    sink.finish()
}

fn column<T: Value>(
    options: &sequence::Options,
    sequence: &Selection,
    dimension: usize,
    is_pseudo: bool,
) -> Result<Vec<f64>> {
    let needed = if sequence.draw.marginals().is_none() {
        0..sequence.dimensions
    } else {
        dimension..dimension + 1
    };
    let (sobol, mut point) =
        (sequence.part(needed.clone()).build()?, vec![T::zeroed(); needed.len()]);
    let generator = Generator::new(&sobol, &sequence.device)?;
    let part = sequence.draw.part(needed.clone());
    let value = |count: u64| {
        if is_pseudo {
            // One point from each of many replicates is an independent sample.
            let independent =
                Generator::new(&sobol.scrambled(Scramble::Shift, 0, count), &Device::cpu())?;
            independent.fill_at(0, &part, &mut point)?;
        } else {
            generator.fill_at(options.offset + count, &part, &mut point)?;
        }
        Ok(point[dimension - needed.start].to_f64())
    };
    (0..options.points as u64).map(value).collect()
}

fn range<'a>(values: impl Iterator<Item = &'a f64>) -> Result<Range<f64>> {
    let (low, high) = values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &x| (low.min(x), high.max(x)));
    if low.abs().max(high.abs()) > 1e150 {
        return Err(
            "some values are infinite, or too large to plot; scale the distribution down".into()
        );
    }
    if low >= 0.0 && high <= 1.0 && high - low > 0.5 {
        return Ok(0.0..1.0);
    }
    // Wide enough that its ends differ, even if the values do not.
    let margin = (0.03 * (high - low)).max(1e-6 * high.abs()).max(1e-150);
    Ok(low - margin..high + margin)
}

impl Picture {
    fn size(&self) -> (u32, u32) {
        let side = if self.names.len() == 2 { 600 } else { 280 * (self.names.len() as u32 - 1) };
        (side * self.panels.len() as u32, side + TITLE_HEIGHT)
    }

    fn png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.size();
        let (mut pixels, mut file) = (vec![0; (3 * width * height) as usize], Vec::new());
        self.draw(
            &BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area(),
            None,
        )?;
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }

    fn svg(&self) -> Result<Vec<u8>> {
        let mut text = String::new();
        let mut paths = String::new();
        let backend = SVGBackend::with_string(&mut text, self.size());
        self.draw(&backend.into_drawing_area(), Some(&mut paths))?;
        // The back end has no call for such paths.
        text.insert_str(text.rfind("</svg>").ok_or("the SVG was left unfinished")?, &paths);
        Ok(text.into())
    }

    /// Small dots go to `svg_paths`, if it is given, and not on the canvas.
    fn draw<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        canvas: &DrawingArea<B, Shift>,
        mut svg_paths: Option<&mut String>,
    ) -> Result {
        canvas.fill(&WHITE)?;
        let side = self.names.len() - 1;
        for (panel, area) in self.panels.iter().zip(canvas.split_evenly((1, self.panels.len()))) {
            let cells = area
                .margin(10, 0, 0, 0)
                .titled(&panel.title, (FONT, 24))?
                .split_evenly((side, side));
            // The lower triangle: column x against each later y.
            for (x, y) in (1..=side).flat_map(|y| (0..y).map(move |x| (x, y))) {
                let mut chart = ChartBuilder::on(&cells[(y - 1) * side + x])
                    .margin(12)
                    .x_label_area_size(42)
                    .y_label_area_size(58)
                    .build_cartesian_2d(self.ranges[x].clone(), self.ranges[y].clone())?;
                let labels = if side == 1 { 6 } else { 4 };
                chart
                    .configure_mesh()
                    .x_desc(&self.names[x])
                    .y_desc(&self.names[y])
                    .x_labels(labels)
                    .y_labels(labels)
                    .x_label_formatter(&label)
                    .y_label_formatter(&label)
                    .max_light_lines(0)
                    .bold_line_style(BLACK.mix(0.12))
                    .label_style((FONT, 15))
                    .draw()?;
                let is_dense = panel.columns[x].len() * side * side > MAX_LARGE_DOTS;
                let radius = if is_dense { 1 } else { 2 };
                let points = panel.columns[x].iter().zip(&panel.columns[y]).map(|(&x, &y)| (x, y));
                if is_dense && let Some(paths) = &mut svg_paths {
                    let centres = points.map(|point| chart.backend_coord(&point));
                    paths.push_str(&dots::svg_path(centres, radius, panel.colour));
                } else {
                    let dot = |point| Circle::new(point, radius, panel.colour.filled());
                    chart.draw_series(points.map(dot))?;
                }
            }
        }
        Ok(canvas.present()?)
    }
}

/// A tick's value, without the rounding noise of its position.
fn label(value: &f64) -> String {
    let rounded: f64 = format!("{value:.8e}").parse().unwrap_or(*value);
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}
