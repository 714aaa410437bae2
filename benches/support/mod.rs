//! What the benchmarks share: cuRAND, and a way to time rivals fairly.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::{ffi::c_void, sync::LazyLock, time::Instant};

use libloading::Library;
use quasirand::{Distribution, Width};

/// Opens a peer from the path in `variable`, or else by name.
pub fn peer(variable: &str, name: &str) -> Library {
    let path = std::env::var(variable).unwrap_or(name.into());
    // SAFETY: the peers' initialisers ask nothing of us.
    unsafe { Library::new(&path) }
        .unwrap_or_else(|_| panic!("cannot load {path}; set {variable} to its path"))
}

/// Calls a C function that returns a status, and requires success.
#[macro_export]
macro_rules! call {
    ($library:expr, $name:literal($($value:expr => $type:ty),*)) => {{
        static FUNCTION: std::sync::OnceLock<unsafe extern "C" fn($($type),*) -> i32> = std::sync::OnceLock::new();
        #[allow(clippy::macro_metavars_in_unsafe, reason = "private to the benchmarks")]
        // SAFETY: the benchmarks declare the header's types, and pass live handles and buffers.
        let status = unsafe { FUNCTION.get_or_init(|| *$library.get($name).unwrap())($($value),*) };
        assert_eq!(status, 0, $name);
    }};
}

static CURAND: LazyLock<Library> = LazyLock::new(|| peer("CURAND_LIBRARY", "libcurand.so.10"));

pub struct Curand(usize);

impl Curand {
    pub fn new(on_gpu: bool, width: Width, dimensions: usize) -> Self {
        let (mut handle, kind) = (0, if width == Width::Bits32 { 201 } else { 203 });
        if on_gpu {
            call!(CURAND, "curandCreateGenerator"(&mut handle => *mut usize, kind => i32));
        } else {
            call!(CURAND, "curandCreateGeneratorHost"(&mut handle => *mut usize, kind => i32));
        }
        call!(CURAND, "curandSetQuasiRandomGeneratorDimensions"(handle => usize, dimensions as u32 => u32));
        Self(handle)
    }

    /// Whether it has these values: raw words come only in their own size.
    pub fn has(distribution: Distribution, size: usize, width: Width) -> bool {
        size >= 4 && (distribution != Distribution::Raw || 8 * size == width.bits() as usize)
    }

    pub fn generate(&self, distribution: Distribution, size: usize, out: *mut c_void, len: usize) {
        macro_rules! generate {
            ($name:literal $(, $value:expr => $type:ty)*) => {
                call!(CURAND, $name(self.0 => usize, out => *mut c_void, len => usize $(, $value as $type => $type)*))
            };
        }
        use Distribution::*;
        match (distribution, size) {
            (Raw, 4) => generate!("curandGenerate"),
            (Raw, _) => generate!("curandGenerateLongLong"),
            (Normal { mean, stddev }, 4) => {
                generate!("curandGenerateNormal", mean => f32, stddev => f32)
            }
            (Normal { mean, stddev }, _) => {
                generate!("curandGenerateNormalDouble", mean => f64, stddev => f64)
            }
            (LogNormal { mean, stddev }, 4) => {
                generate!("curandGenerateLogNormal", mean => f32, stddev => f32)
            }
            (LogNormal { mean, stddev }, _) => {
                generate!("curandGenerateLogNormalDouble", mean => f64, stddev => f64)
            }
            (Poisson { lambda }, _) => generate!("curandGeneratePoisson", lambda => f64),
            (_, 4) => generate!("curandGenerateUniform"),
            _ => generate!("curandGenerateUniformDouble"),
        }
    }
}

impl Drop for Curand {
    fn drop(&mut self) {
        call!(CURAND, "curandDestroyGenerator"(self.0 => usize));
    }
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// Each rival's median time. They take turns, after a round to warm up, so drift hits all alike.
pub fn race<const N: usize>(rounds: usize, mut rivals: [&mut dyn FnMut() -> f64; N]) -> [f64; N] {
    let times: Vec<_> = (0..=rounds).map(|_| rivals.each_mut().map(|rival| rival())).collect();
    std::array::from_fn(|rival| median(times[1..].iter().map(|round| round[rival]).collect()))
}

/// Whether the command line names this section, or names none.
pub fn is_wanted(section: &str) -> bool {
    let mut named =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    named.peek().is_none() || named.any(|name| name == section)
}

pub fn table_header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}
