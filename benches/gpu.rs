//! Prints the GPU tables of docs/performance.md: ours beside cuRAND and a memset, in one run.
//! Sections can be named: bandwidth, point-major, small, start, poisson.

mod support;

use std::{ffi::c_void, process::Command, ptr::null_mut};

use cudarc::driver::sys::culib;
use quasirand::{
    Device, Distribution as D, Element, Generator, Layout, Scramble, Sobol, Width, f16,
};
use support::{Curand, is_wanted, median, race, seconds, table_header};

const VALUES: usize = 1 << 28;
const LOG_NORMAL: D = D::LogNormal { mean: 0.0, stddev: 1.0 };

struct Case {
    name: &'static str,
    distribution: D,
    size: usize,
    scramble: Scramble,
    fill: fn(&mut Generator, D, *mut c_void, usize),
}

fn case<T: Element>(name: &'static str, distribution: D) -> Case {
    let fill = |generator: &mut Generator, distribution, out: *mut c_void, len| {
        // SAFETY: `out` is the benchmark's buffer, which holds the largest fill.
        unsafe { generator.fill_pointer_at(0, distribution, out.cast::<T>(), len) }.unwrap();
    };
    Case { name, distribution, size: size_of::<T>(), scramble: Scramble::None, fill }
}

fn cases() -> impl Iterator<Item = (Case, Width)> {
    let all = || {
        [
            case::<u8>("raw u8", D::Raw),
            case::<u16>("raw u16", D::Raw),
            case::<u32>("raw u32", D::Raw),
            case::<u64>("raw u64", D::Raw),
            case::<f16>("uniform f16", D::Uniform),
            case::<f32>("uniform f32", D::Uniform),
            Case { scramble: Scramble::Owen, ..case::<f32>("uniform f32, Owen", D::Uniform) },
            case::<f64>("uniform f64", D::Uniform),
            case::<f32>("normal f32", D::STANDARD_NORMAL),
            case::<f64>("normal f64", D::STANDARD_NORMAL),
            case::<f32>("log-normal f32", LOG_NORMAL),
            case::<f64>("log-normal f64", LOG_NORMAL),
            case::<u32>("Poisson 10", D::Poisson { lambda: 10.0 }),
            case::<u32>("Poisson 1,000", D::Poisson { lambda: 1000.0 }),
        ]
    };
    let widths = [Width::Bits32, Width::Bits64].into_iter();
    let cases = widths.flat_map(move |width| all().map(|case| (case, width)));
    cases.filter(|(case, width)| case.name != "raw u64" || *width == Width::Bits64)
}

macro_rules! cuda {
    ($($call:tt)*) => { call!(culib(), $($call)*) };
}

struct Bench {
    device: Device,
    out: *mut c_void,
    events: [usize; 2],
}

impl Bench {
    fn generator(&self, case: &Case, width: Width, dimensions: usize, layout: Layout) -> Generator {
        let sobol = Sobol::builder(dimensions).width(width).scramble(case.scramble, 1, 0);
        Generator::new(&sobol.build().unwrap(), &self.device).unwrap().with_layout(layout)
    }

    /// The seconds between two events around `work`.
    fn time(&self, work: impl FnOnce()) -> f64 {
        let ([start, end], mut milliseconds) = (self.events, 0f32);
        cuda!("cuEventRecord"(start => usize, 0 => usize));
        work();
        cuda!("cuEventRecord"(end => usize, 0 => usize));
        cuda!("cuEventSynchronize"(end => usize));
        cuda!("cuEventElapsedTime"(&mut milliseconds => *mut f32, start => usize, end => usize));
        f64::from(milliseconds) / 1e3
    }

    fn ours(&self, case: &Case, generator: &mut Generator, len: usize) -> f64 {
        self.time(|| (case.fill)(generator, case.distribution, self.out, len))
    }

    /// The times of ours, cuRAND (NaN if it lacks the case) and a memset.
    fn against_peers(
        &self,
        case: &Case,
        width: Width,
        dimensions: usize,
        values: usize,
        rounds: usize,
    ) -> [f64; 3] {
        let len = values / dimensions * dimensions;
        let mut generator = self.generator(case, width, dimensions, Layout::DimensionMajor);
        let curand = Curand::has(case.distribution, case.size, width)
            .then(|| Curand::new(true, width, dimensions));
        let theirs = |curand: &Curand| {
            self.time(|| curand.generate(case.distribution, case.size, self.out, len))
        };
        let memset = || cuda!("cuMemsetD8Async"(self.out => *mut c_void, 0x5a => u8, len * case.size => usize, 0 => usize));
        race(
            rounds,
            [
                &mut || self.ours(case, &mut generator, len),
                &mut || curand.as_ref().map_or(f64::NAN, theirs),
                &mut || self.time(memset),
            ],
        )
    }

    fn bandwidth(&self) {
        let columns = [
            "1 dimension",
            "16",
            "256",
            "1,000",
            "20,000",
            "memset",
            "least % of memset",
            "least × cuRAND",
        ];
        table_header(&[&["GB/s, ours / cuRAND", "bits"], &columns[..]].concat());
        for (case, width) in cases() {
            let rates = [1, 16, 256, 1000, 20_000].map(|dimensions| {
                let bytes = VALUES / dimensions * dimensions * case.size;
                self.against_peers(&case, width, dimensions, VALUES, 9)
                    .map(|time| bytes as f64 / time / 1e9)
            });
            let least = |peer: usize| {
                rates.iter().map(|rate| rate[0] / rate[peer]).fold(f64::NAN, f64::min)
            };
            let cells =
                rates.map(|[ours, curand, _]| format!("{ours:.0} / {curand:.0}")).join(" | ");
            let memset = median(rates.map(|rate| rate[2]).into());
            let (name, bits) = (case.name, width.bits());
            let row = format!(
                "| {name} | {bits} | {cells} | {memset:.0} | {:.1} | {:.2} |",
                100.0 * least(2),
                least(1)
            );
            println!("{}", row.replace(" / NaN", "").replace("NaN", "-"));
        }
    }

    fn point_major(&self) {
        table_header(&[
            "point-major, % of dimension-major",
            "bits",
            "3 dimensions",
            "16",
            "100",
            "256",
            "1,000",
            "20,000",
        ]);
        for (case, width) in cases() {
            let cells = [3, 16, 100, 256, 1000, 20_000].map(|dimensions| {
                let [mut points, mut rows] = [Layout::PointMajor, Layout::DimensionMajor]
                    .map(|layout| self.generator(&case, width, dimensions, layout));
                let len = VALUES / dimensions * dimensions;
                let [points, rows] = race(
                    9,
                    [&mut || self.ours(&case, &mut points, len), &mut || {
                        self.ours(&case, &mut rows, len)
                    }],
                );
                format!("{:.0}", 100.0 * rows / points)
            });
            println!("| {} | {} | {} |", case.name, width.bits(), cells.join(" | "));
        }
    }

    fn small(&self) {
        table_header(&[
            "µs, ours / cuRAND",
            "bits",
            "16 × 2^16 values",
            "× cuRAND",
            "memset",
            "the same, back to back",
            "× cuRAND",
            "1,024 values, back to back",
            "× cuRAND",
        ]);
        for (case, width) in
            cases().filter(|(case, width)| Curand::has(case.distribution, case.size, *width))
        {
            let [ours, curand, memset] =
                self.against_peers(&case, width, 16, 1 << 20, 101).map(|time| time * 1e6);
            let [large, small] = [(16, 1 << 20), (1, 1024)].map(|(dimensions, len)| {
                let mut generator =
                    self.generator(&case, width, dimensions, Layout::DimensionMajor);
                let peer = Curand::new(true, width, dimensions);
                let each = |call: &mut dyn FnMut()| {
                    self.time(|| (0..200).for_each(|_| call())) * 1e6 / 200.0
                };
                let [ours, curand] = race(
                    9,
                    [
                        &mut || {
                            each(&mut || {
                                (case.fill)(&mut generator, case.distribution, self.out, len)
                            })
                        },
                        &mut || {
                            each(&mut || peer.generate(case.distribution, case.size, self.out, len))
                        },
                    ],
                );
                format!("{ours:.1} / {curand:.1} | {:.2}", curand / ours)
            });
            let (name, bits, ratio) = (case.name, width.bits(), curand / ours);
            println!(
                "| {name} | {bits} | {ours:.1} / {curand:.1} | {ratio:.2} | {memset:.1} | {large} | {small} |"
            );
        }
    }

    fn start(&self) {
        table_header(&["create, generate, destroy", "bits", "ours, µs", "cuRAND, µs", "× cuRAND"]);
        let case = case::<f32>("", D::Uniform);
        for width in [Width::Bits32, Width::Bits64] {
            for dimensions in [1, 16, 256, 1000, 20_000] {
                let len = 1024 * dimensions;
                // Many in a round, so that the deferred freeing of tables counts too.
                let cycles = |cycle: &dyn Fn()| {
                    let waited = |_| (cycle(), self.device.synchronize().unwrap()).1;
                    seconds(|| (0..100).for_each(waited)) * 1e6 / 100.0
                };
                let ours = || {
                    (case.fill)(
                        &mut self.generator(&case, width, dimensions, Layout::DimensionMajor),
                        D::Uniform,
                        self.out,
                        len,
                    )
                };
                let theirs =
                    || Curand::new(true, width, dimensions).generate(D::Uniform, 4, self.out, len);
                let [ours, curand] = race(3, [&mut || cycles(&ours), &mut || cycles(&theirs)]);
                println!(
                    "| {dimensions} dimensions | {} | {ours:.0} | {curand:.0} | {:.2} |",
                    width.bits(),
                    curand / ours
                );
            }
        }
        table_header(&["ms for a process's first call, beyond the context", "ours", "cuRAND"]);
        for name in ["uniform", "normal"] {
            let [ours, curand] = race(
                5,
                [&mut || first_call_in_child(name, "ours"), &mut || {
                    first_call_in_child(name, "curand")
                }],
            );
            println!("| {name} f32 | {:.0} | {:.0} |", ours * 1e3, curand * 1e3);
        }
    }

    /// The worst of 1 to 20,000 dimensions, with no scramble.
    fn poisson(&self) {
        table_header(&[
            "Poisson, lambda",
            "least × cuRAND, 32 bits",
            "64 bits",
            "least % of memset",
        ]);
        for lambda in [0.1, 1.0, 10.0, 100.0, 1e3, 4e3, 1e4, 3e4, 1e5, 2e5, 4e5] {
            let case = case::<u32>("", D::Poisson { lambda });
            let times = [Width::Bits32, Width::Bits64].map(|width| {
                [1, 2, 16, 256, 1000, 20_000]
                    .map(|dimensions| self.against_peers(&case, width, dimensions, VALUES, 5))
            });
            let least = |times: &[[f64; 3]], peer: usize| {
                times.iter().map(|time| time[peer] / time[0]).fold(f64::NAN, f64::min)
            };
            let share = 100.0 * least(times.as_flattened(), 2);
            println!(
                "| {lambda} | {:.2} | {:.2} | {share:.0} |",
                least(&times[0], 1),
                least(&times[1], 1)
            );
        }
    }
}

/// Makes the primary context current, as a CUDA program would have.
fn create_context() {
    let mut context = null_mut();
    cuda!("cuInit"(0 => u32));
    cuda!("cuDevicePrimaryCtxRetain"(&mut context => *mut *mut c_void, 0 => i32));
    cuda!("cuCtxSetCurrent"(context => *mut c_void));
}

fn first_call(name: &str, library: &str) -> f64 {
    const LEN: usize = 256 << 10;
    let (distribution, mut out) =
        (if name == "normal" { D::STANDARD_NORMAL } else { D::Uniform }, null_mut());
    create_context();
    cuda!("cuMemAlloc_v2"(&mut out => *mut *mut c_void, 4 * LEN => usize));
    seconds(|| {
        if library == "curand" {
            Curand::new(true, Width::Bits32, 256).generate(distribution, 4, out, LEN);
        } else {
            let generator =
                Generator::new(&Sobol::new(256).unwrap(), &Device::cuda(0).unwrap()).unwrap();
            (case::<f32>("", distribution).fill)(
                &mut generator.with_layout(Layout::DimensionMajor),
                distribution,
                out,
                LEN,
            );
        }
        cuda!("cuCtxSynchronize"());
    })
}

/// The seconds of `first_call` in a new process, which has no NVRTC and no cache, ours or the driver's.
fn first_call_in_child(name: &str, library: &str) -> f64 {
    let (mut child, empty) =
        (Command::new(std::env::current_exe().unwrap()), tempfile::tempdir().unwrap());
    child.args(["--first-call", name, library]).env("QUASIRAND_NVRTC", "missing");
    child.env("QUASIRAND_CACHE_DIR", empty.path()).env("CUDA_CACHE_DISABLE", "1");
    String::from_utf8(child.output().unwrap().stdout).unwrap().parse().unwrap()
}

fn main() {
    if let [_, flag, name, library] = &Vec::from_iter(std::env::args())[..]
        && flag == "--first-call"
    {
        return print!("{}", first_call(name, library));
    }
    let device = match Device::cuda(0) {
        Ok(device) => device,
        Err(why) => return println!("skipped: {why}"),
    };
    create_context();
    println!("{}", device.describe().unwrap());
    let buffer = device.alloc::<u64>(VALUES).unwrap();
    let mut events = [0; 2];
    events.iter_mut().for_each(|event| cuda!("cuEventCreate"(event => *mut usize, 0 => u32)));
    let bench = Bench { device, out: buffer.as_ptr().cast(), events };
    let sections = [
        ("bandwidth", Bench::bandwidth as fn(&Bench)),
        ("point-major", Bench::point_major),
        ("small", Bench::small),
        ("start", Bench::start),
        ("poisson", Bench::poisson),
    ];
    sections.iter().filter(|(name, _)| is_wanted(name)).for_each(|(_, run)| run(&bench));
}
