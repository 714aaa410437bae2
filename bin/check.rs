//! `quasirand check`.

use std::{fmt::Write as _, io::Write, sync::Mutex, thread};

use clap::{Args, ValueEnum};
use quasirand::{
    Brownian, Construction, Device, Distribution, Draw, Element, Generator, Integrator, Layout,
    Scramble, Sobol, Width,
};

use crate::{
    Result, devices,
    dtype::{Dtype, typed},
    system::{Blocking, standard_output},
};

/// Lines of: bits, scramble, distribution, type, dimension, index, and the value's bits.
const KNOWN_ANSWERS: &str = include_str!("../tests/vectors/known-answers.txt");
const SCRAMBLES: [Scramble; 4] = [Scramble::None, Scramble::Shift, Scramble::Lms, Scramble::Owen];
const DISTRIBUTIONS: [(&str, Distribution); 6] = [
    ("raw", Distribution::Raw),
    ("uniform", Distribution::Uniform),
    ("uniform-open", Distribution::UniformOpen),
    ("normal", Distribution::STANDARD_NORMAL),
    ("log-normal", Distribution::LogNormal { mean: 0.0, stddev: 1.0 }),
    ("poisson", Distribution::Poisson { lambda: 431.5 }),
];
const GUARD_VALUES: usize = 256;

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
        ("known answers", known_answers(&device)?),
        ("against the portable CPU code", comparisons(&device, &portable)),
    ];
    if device.is_gpu() {
        groups.push((
            "fused integration",
            vec![("x[0] * x[1]".into(), Box::new(|| integration(&device)))],
        ));
    }
    let mut failed = 0;
    for (group, checks) in groups {
        let (count, failures) = (checks.len(), failures(checks));
        let mut report =
            format!("{group}: {} passed, {} failed\n", count - failures.len(), failures.len());
        for failure in failures.iter().take(10) {
            writeln!(report, "  FAILED {failure}")?;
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

/// Runs the checks in parallel, since most of a first run is spent compiling kernels.
fn failures(checks: Vec<Check>) -> Vec<String> {
    let checks = Mutex::new(checks.into_iter());
    let work = || {
        let pending = std::iter::from_fn(|| checks.lock().ok()?.next());
        pending
            .filter_map(|(name, check)| check().err().map(|cause| format!("{name}: {cause}")))
            .collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, |threads| threads.get().min(8));
    let mut failures: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or(vec!["a check panicked".into()]))
            .collect()
    });
    failures.sort();
    failures
}

fn known_answers(device: &Device) -> Result<Vec<Check<'_>>> {
    fn value<T: Element>(
        generator: &Generator,
        index: u64,
        distribution: Distribution,
    ) -> Result<u64> {
        let mut value = [T::zeroed()];
        generator.fill_at(index, distribution, &mut value)?;
        Ok(bits(&value[0]))
    }
    let parse = |line: &'static str| -> Option<Check<'_>> {
        let [width, scramble, distribution, dtype, dimension, index, expected] =
            *line.split(' ').collect::<Vec<_>>()
        else {
            return None;
        };
        let scramble = SCRAMBLES
            .into_iter()
            .find(|known| format!("{known:?}").eq_ignore_ascii_case(scramble))?;
        let distribution = DISTRIBUTIONS.iter().find(|known| known.0 == distribution)?.1;
        let (dtype, index) = (Dtype::from_str(dtype, false).ok()?, index.parse().ok()?);
        let (width, expected) = (
            if width == "64" { Width::Bits64 } else { Width::Bits32 },
            u64::from_str_radix(expected, 16).ok()?,
        );
        let sobol = Sobol::builder(1)
            .first_dimension(dimension.parse().ok()?)
            .width(width)
            .scramble(scramble, 7, 2);
        let check = move || match typed!(
            dtype,
            value(&Generator::new(&sobol.clone().build()?, device)?, index, distribution)
        )? {
            actual if actual == expected => Ok(()),
            actual => Err(format!("got {actual:x}").into()),
        };
        Some((line.into(), Box::new(check)))
    };
    let lines = KNOWN_ANSWERS.lines().filter(|line| !line.starts_with('#'));
    lines
        .map(|line| parse(line).ok_or_else(|| format!("a known answer is damaged: {line}").into()))
        .collect()
}

fn bits<T: Element>(value: &T) -> u64 {
    bytemuck::bytes_of(value).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn comparisons<'a>(device: &'a Device, portable: &'a Device) -> Vec<Check<'a>> {
    use Dtype::*;
    let mut checks: Vec<Check> = Vec::new();
    for (name, distribution) in
        DISTRIBUTIONS.map(|(name, d)| (name, Some(d))).into_iter().chain([("brownian", None)])
    {
        let dtypes: &[Dtype] = match name {
            "raw" => &[U8, U16, U32, U64],
            "poisson" => &[U32],
            "brownian" => &[F32, F64],
            _ => &[F16, F32, F64],
        };
        let sequences = [Width::Bits32, Width::Bits64]
            .into_iter()
            .flat_map(|w| [(w, Scramble::Lms), (w, Scramble::Owen)]);
        for (width, scramble) in sequences {
            for &dtype in dtypes.iter().filter(|&&dtype| dtype != U64 || width == Width::Bits64) {
                for layout in [Layout::PointMajor, Layout::DimensionMajor] {
                    let case = Case { device, portable, width, scramble, layout, distribution };
                    let name = format!("{name} {dtype:?} {width:?} {scramble:?} {layout:?}");
                    checks.push((name, Box::new(move || typed!(dtype, compare(&case)))));
                }
            }
        }
    }
    checks
}

struct Case<'a> {
    device: &'a Device,
    portable: &'a Device,
    width: Width,
    scramble: Scramble,
    layout: Layout,
    /// `None` stands for Brownian paths.
    distribution: Option<Distribution>,
}

fn compare<T: Element>(case: &Case) -> Result {
    // Dimensions, points, offset and misalignment. The last shape is large enough for a card's
    // threads to take several steps.
    let large = if case.device.is_gpu() && case.distribution == Some(Distribution::Raw) {
        40_000
    } else {
        500
    };
    let shapes = [
        (3, 2048, 0, 0),
        (3, 5, 1, 1),
        (37, 333, (1 << 32) - 333, 3),
        (401, large / size_of::<T>(), 999_999, 2),
    ];
    for (dimensions, points, offset, misalignment) in shapes {
        let sobol =
            Sobol::builder(dimensions).width(case.width).scramble(case.scramble, 1, 0).build()?;
        let times: Vec<f64> = (1..=dimensions).map(|step| step as f64).collect();
        let brownian = Brownian::new(&times, 1, Construction::Bridge)?;
        let draw = &case.distribution.map_or(Draw::from(&brownian), Draw::from);
        let on = |device| {
            Generator::new(&sobol, device).map(|generator| generator.with_layout(case.layout))
        };
        let (len, start) = (dimensions * points, GUARD_VALUES + misalignment);

        // The values around the output must keep what they held.
        let mut expected = vec![T::zeroed(); start + len + GUARD_VALUES];
        bytemuck::cast_slice_mut(&mut expected).fill(0xa5u8);
        let mut actual = expected.clone();
        if case.device.is_gpu() {
            let buffer = case.device.alloc::<T>(expected.len())?;
            expected = buffer.to_vec()?;
            // SAFETY: the buffer has room, and is read only after a wait.
            unsafe {
                on(case.device)?.fill_pointer_at(
                    offset,
                    draw,
                    buffer.as_ptr().wrapping_add(start),
                    len,
                )?
            };
            actual = buffer.to_vec()?;
        } else {
            on(case.device)?.fill_at(offset, draw, &mut actual[start..][..len])?;
        }
        on(case.portable)?.fill_at(offset, draw, &mut expected[start..][..len])?;
        if let Some(at) = actual
            .iter()
            .zip(&expected)
            .position(|(a, b)| bytemuck::bytes_of(a) != bytemuck::bytes_of(b))
        {
            let (value, got, wanted) =
                (at as i64 - start as i64, bits(&actual[at]), bits(&expected[at]));
            let shape =
                format!("{dimensions} x {points} from {offset}, misaligned by {misalignment}");
            return Err(format!("{shape}: value {value} is {got:x}, not {wanted:x}").into());
        }
    }
    Ok(())
}

fn integration(gpu: &Device) -> Result {
    let integrator = Integrator::new(&Sobol::new(2)?).replicates(2).points(5000);
    let expected = integrator.integrate(|x| x[0] * x[1])?.estimate;
    let source =
        "__device__ double integrand(const Point& x, const double*) { return x[0] * x[1]; }";
    // SAFETY: the integrand reads nothing but its point.
    let actual = unsafe { integrator.device(gpu).integrate_source::<f64>(source, &[])? }.estimate;
    if (actual - expected).abs() < 1e-14 {
        Ok(())
    } else {
        Err(format!("got {actual}, not {expected}").into())
    }
}
