//! `quasirand check`.

mod draws;
mod fills;
mod fused;
mod known_answers;
mod starts;

use std::{fmt::Write as _, io::Write, sync::Mutex, thread};

use clap::Args;
use quasirand::{Device, Distribution, Element, ErrorKind};

use crate::{
    Result, devices,
    system::{Blocking, standard_output},
};

const DISTRIBUTIONS: [(&str, Distribution); 6] = [
    ("raw", Distribution::Raw),
    ("uniform", Distribution::Uniform),
    ("uniform-open", Distribution::UniformOpen),
    ("normal", Distribution::STANDARD_NORMAL),
    ("log-normal", Distribution::LogNormal { mean: 0.0, stddev: 1.0 }),
    ("poisson", Distribution::Poisson { lambda: 431.5 }),
];

#[derive(Args)]
#[command(after_help = "Example:\n  quasirand check --device hip:0 > report.txt")]
pub struct Options {
    /// cpu, gpu, cuda:N or hip:N
    #[arg(long, default_value = "cpu")]
    device: String,
}

/// What it is, and how to run it.
type Check<'a> = (String, Box<dyn Fn() -> Result + Send + 'a>);

pub fn run(options: &Options) -> Result {
    let (version, system, processor) =
        (env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    let mut header = format!("quasirand {version} on {system} {processor}\n").into_bytes();
    devices::list(&mut header)?;
    // A closed pipe must not pass for a passed check.
    let print = |text: &[u8]| {
        standard_output()
            .and_then(|out| Blocking(out).write_all(text))
            .map_err(|cause| format!("cannot write the report: {cause}"))
    };
    print(&header)?;
    let device: Device = options.device.parse()?;
    print(format!("\nchecking {device}: {}\n", device.describe()?).as_bytes())?;

    let portable = Device::cpu_at_level("portable", 1).ok_or("there is no portable code")?;
    let mut groups = vec![
        ("known answers", known_answers::checks(&device)?),
        ("plain draws, against the portable CPU code", fills::plain(&device, &portable)),
        (
            "tables, lists, paths and replicates, against the same",
            fills::others(&device, &portable)?,
        ),
    ];
    if device.is_gpu() {
        groups.push(("draws that start where the GPU says", starts::checks(&device)));
        groups.push(("fused integration", fused::checks(&device)?));
    }
    let mut failed = 0;
    for (group, checks) in groups {
        let count = checks.len();
        let (skips, failures): (Vec<_>, Vec<_>) =
            misses(checks).into_iter().partition(|miss| miss.is_skip);
        let passed = count - skips.len() - failures.len();
        let mut report = format!("{group}: {passed} passed, {} failed\n", failures.len());
        if let Some(skip) = skips.first() {
            writeln!(report, "  SKIPPED {}, such as {}", skips.len(), skip.text)?;
        }
        for failure in failures.iter().take(10) {
            writeln!(report, "  FAILED {}", failure.text)?;
        }
        print(report.as_bytes())?;
        failed += failures.len();
    }
    print(if failed == 0 { b"PASSED\n" } else { b"FAILED\n" })?;
    if failed == 0 {
        Ok(())
    } else {
        Err(format!("{failed} checks failed; please send this report with your bug").into())
    }
}

/// A check that did not pass.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Miss {
    text: String,
    /// Whether it could not run, for want of a compiler.
    is_skip: bool,
}

/// Runs the checks in parallel, since most of a first run is spent compiling kernels.
fn misses(checks: Vec<Check>) -> Vec<Miss> {
    let checks = Mutex::new(checks.into_iter());
    let run = |(name, check): Check| {
        let cause = check().err()?;
        let kind = cause.downcast_ref().map(quasirand::Error::kind);
        Some(Miss {
            text: format!("{name}: {cause}"),
            is_skip: kind == Some(ErrorKind::Unavailable),
        })
    };
    let work = || Vec::from_iter(std::iter::from_fn(|| checks.lock().ok()?.next()).filter_map(run));
    let threads = thread::available_parallelism().map_or(1, |threads| threads.get().min(16));
    let panicked = |_| vec![Miss { text: "a check panicked".into(), is_skip: false }];
    let mut misses: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(panicked)).collect()
    });
    misses.sort();
    misses
}

fn bits<T: Element>(value: &T) -> u64 {
    bytemuck::bytes_of(value).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn same_bits<T: Element>(actual: &[T], expected: &[T], first: usize) -> Result {
    match actual.iter().zip(expected).position(|(actual, expected)| bits(actual) != bits(expected))
    {
        None => Ok(()),
        Some(at) => {
            let (got, wanted) = (bits(&actual[at]), bits(&expected[at]));
            Err(format!("value {} is {got:x}, not {wanted:x}", at as i64 - first as i64).into())
        }
    }
}
