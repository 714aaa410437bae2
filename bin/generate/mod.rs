//! `quasirand generate`.

mod format;
mod pipeline;
mod source;

use std::{
    io::{self, IsTerminal},
    num::NonZero,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use clap::Args;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use quasirand::{Dtype, Layout, Request};

use crate::{
    Result, count,
    dtype::{Value, typed},
    sequence::{self, Selection},
    sink::{Sink, check_room},
};
use format::{Format, FormatOptions};
use source::Source;

/// More would only wait for the writer, and hold memory.
const MAX_WORKERS: usize = 16;
/// A worker's buffers hold whole points, so the workers share this many dimensions. That leaves
/// room for the largest table.
const MAX_DIMENSIONS_IN_WORK: usize = 400_000;

#[derive(Args)]
#[command(after_help = "Examples:
  quasirand generate -d 3 -n 8
  quasirand generate -d 64 -n 2^20 --dist normal --dtype f32 --scramble owen --seed 1 -o z.npy
  quasirand generate -n 256 --column load='uniform(10,20)' --column lanes='integers(1,5)' --header
  quasirand generate -d 8 -n 2^16 --scramble owen --seed 1 --shard 3/16 -o part3.bin
  quasirand generate -d 12 -n 1024 --dist brownian --horizon 2 --scramble owen --header -o w.tsv")]
pub struct Options {
    /// The number of dimensions, unless other options settle it
    #[arg(short, long, value_name = "D", value_parser = count::parse::<usize>, allow_negative_numbers = true, required_unless_present_any = ["times", "covariance", "columns"])]
    dims: Option<usize>,
    #[command(flatten)]
    sequence: sequence::Options,
    /// Write only the K-th of N contiguous shares of the points, with K from 0
    #[arg(long, value_name = "K/N", value_parser = parse_shard, help_heading = "Output")]
    shard: Option<(u64, u64)>,
    /// The order of the values
    #[arg(long, default_value = "point-major", help_heading = "Output")]
    layout: Layout,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOptions,
}

fn parse_shard(text: &str) -> std::result::Result<(u64, u64), String> {
    let (share, shares) = text.split_once('/').ok_or("write it as K/N, such as 0/16")?;
    let (share, shares) = (count::parse(share)?, count::parse(shares)?);
    if share < shares {
        Ok((share, shares))
    } else {
        Err("K counts from 0, so it must be below N".into())
    }
}

pub fn run(options: &Options) -> Result {
    options.sequence.check_seed_of_part(options.shard.is_some())?;
    let format = options.format.resolve(options.output.as_deref())?;
    let sequence = options.sequence.resolve(options.dims, None, options.layout)?;
    if sequence.dtype == Dtype::BF16 && matches!(format, Format::Npy) {
        return Err("NumPy's format has no bf16; use --format bin or csv".into());
    }
    typed!(sequence.dtype, write(options, &sequence, format))
}

fn write<T: Value>(options: &Options, sequence: &Selection, format: Format) -> Result {
    let (share, shares) = options.shard.unwrap_or((0, 1));
    let [start, end] =
        [share, share + 1].map(|k| options.sequence.points * u128::from(k) / u128::from(shares));
    let values = (end - start) * sequence.dimensions as u128;
    if values * size_of::<T>() as u128 > isize::MAX as u128 {
        return Err(format!(
            "{values} values overflow the size of a file; ask for fewer, or use --shard"
        )
        .into());
    }
    let offset = options.sequence.offset.wrapping_add(start as u64);
    let (points, dimensions) = ((end - start) as usize, 0..sequence.dimensions);
    let array = &Request { offset, points, dimensions, layout: options.layout };

    let mut sink = Sink::open(options.output.as_deref())?;
    if sink.is_terminal() && !format.is_text() {
        return Err("binary output is not written to a terminal; use -o FILE, or a pipe".into());
    }
    check_room(
        "the output",
        least_bytes::<T>(sequence, array, format, sink.free_bytes())?,
        sink.free_bytes(),
    )?;
    options.sequence.announce(sequence, offset);

    let mut progress =
        Progress::new(array.values() as u64, !options.sequence.quiet && !sink.is_terminal());
    let source =
        Source::new::<T>(sequence, array, sink.folder(), |values| progress.advance(values))?;
    progress.bar.reset();
    let names = Vec::from_iter(sequence.names.iter().map(String::as_str));
    format
        .write_header::<T>(array, options.sequence.first_dim, &names, |bytes| sink.write(bytes))?;
    let discrete = &sequence.discrete_dimensions()[..];

    let threads =
        options.sequence.threads.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let threads = threads.min(MAX_DIMENSIONS_IN_WORK / sequence.dimensions).max(1);
    // Text is bound by formatting, and binary by the one writer. A GPU's driver and compiler take
    // 200 MB, which leaves little room for chunks.
    let (workers, chunk_values) = match (format.is_text(), sequence.device.is_gpu()) {
        (true, true) => (threads.min(MAX_WORKERS), 1 << 14),
        (true, false) => (threads.min(MAX_WORKERS), 1 << 16),
        (false, true) => (threads.min(2), (4 << 20) / size_of::<T>()),
        (false, false) => (threads.min(MAX_WORKERS / 2), (1 << 20) / size_of::<T>()),
    };
    let worker = || {
        let mut reader = source.reader();
        move |number: usize, chunk: &mut Chunk<T>| -> Result {
            let piece = array.piece(chunk_values, number);
            reader.fill(&piece, &mut chunk.values)?;
            format.encode(array, &piece, discrete, &mut chunk.values, &mut chunk.text);
            Ok(())
        }
    };
    pipeline::run(workers, array.piece_count(chunk_values), worker, |chunk| {
        progress.advance(chunk.values.len());
        sink.write(if format.is_text() { &chunk.text } else { bytemuck::cast_slice(&chunk.values) })
    })?;
    sink.finish()
}

struct Chunk<T> {
    values: Vec<T>,
    text: Vec<u8>,
}

impl<T> Default for Chunk<T> {
    fn default() -> Self {
        Self { values: Vec::new(), text: Vec::new() }
    }
}

/// The output's size or, for text that might not fit in `free`, a low estimate from samples.
fn least_bytes<T: Value>(
    sequence: &Selection,
    array: &Request,
    format: Format,
    free: Option<u128>,
) -> Result<u128> {
    const LONGEST_TEXT: u128 = 25;
    const SAMPLE_VALUES: usize = 1 << 12;
    let values = array.values() as u128;
    if !format.is_text() {
        return Ok(values * size_of::<T>() as u128);
    }
    if free.is_none_or(|free| values * LONGEST_TEXT <= free) {
        return Ok(0);
    }
    let by_point = array.in_layout(Layout::PointMajor);
    let source = Source::new::<T>(sequence, &by_point, None, |_| {})?;
    let (mut reader, mut chunk, mut shortest) =
        (source.reader(), Chunk::<T>::default(), f64::INFINITY);
    let discrete = sequence.discrete_dimensions();
    for eighth in 1..8 {
        let piece = by_point.piece(SAMPLE_VALUES, by_point.piece_count(SAMPLE_VALUES) / 8 * eighth);
        reader.fill(&piece, &mut chunk.values)?;
        format.encode(&by_point, &piece, &discrete, &mut chunk.values, &mut chunk.text);
        shortest = shortest.min(chunk.text.len() as f64 / chunk.values.len() as f64);
    }
    // The first points of a plain sequence have fewer digits than any sample.
    Ok((0.95 * shortest * values as f64) as u128)
}

/// A bar that appears on a terminal once the work has proved long.
struct Progress {
    bar: ProgressBar,
    show_at: Option<Instant>,
}

impl Progress {
    fn new(values: u64, is_wanted: bool) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")
            .expect("a valid template");
        let bar = ProgressBar::with_draw_target(Some(values), ProgressDrawTarget::hidden())
            .with_style(style);
        let is_shown = is_wanted && io::stderr().is_terminal();
        Self { bar, show_at: is_shown.then(|| Instant::now() + Duration::from_millis(500)) }
    }

    fn advance(&mut self, values: usize) {
        if self.show_at.take_if(|time| *time <= Instant::now()).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(values as u64);
    }
}
