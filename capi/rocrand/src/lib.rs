//! rocRAND's C ABI. capi/include/rocrand/rocrand.h documents each function.

mod scrambled;

use std::ffi::c_void;

use quasirand::{Distribution::Raw, Width, f16};
use quasirand_capi::{
    Abi, Handle, Kind, Memory, Outcome, Problem, Tables, Vendor, create, destroy,
    discrete::{self, Allocations, Discrete, pair},
    extensions, functions, methods, put,
};

static ABI: Abi = Abi {
    vendor: Vendor::Hip,
    forward_variable: "QUASIRAND_VENDOR_ROCRAND",
    toolkit_variables: ["ROCM_PATH", "HIP_PATH"],
    statuses: [107, 108, 108],
    scrambled: scrambled::sequence,
};

#[derive(Clone, Copy)]
#[repr(C)]
struct Uint4([u32; 4]);

fn kind(number: i32) -> (i32, Option<Kind>) {
    let sobol = |width, scrambled| Some(Kind::Sobol { width, scrambled });
    let kind = match number {
        400..=411 => Some(Kind::Pseudo),
        500..=502 => sobol(Width::Bits32, number == 502),
        504 | 505 => sobol(Width::Bits64, number == 505),
        _ => None,
    };
    (number, kind)
}

/// Returns the device address of a `rocrand_discrete_distribution_st`.
fn upload(table: &Discrete) -> Outcome<u64> {
    let mut memory = Allocations::new(&ABI)?;
    let (alias, kept) = (memory.upload(&table.alias)?, memory.upload(&table.kept)?);
    let cumulative = memory.upload(&table.cumulative)?;
    memory.finish(&[pair(table.size, table.first), alias, kept, cumulative])
}

functions! {
    versioned
    fn rocrand_create_generator(out: *mut *mut Handle, number: i32) {
        create(&ABI, "rocrand_create_generator", out, kind(number), Memory::Device)
    }
    fn rocrand_create_generator_host(out: *mut *mut Handle, number: i32) {
        create(&ABI, "rocrand_create_generator_host", out, kind(number), Memory::Host)
    }
    fn rocrand_create_generator_host_blocking(out: *mut *mut Handle, number: i32) {
        create(&ABI, "rocrand_create_generator_host_blocking", out, kind(number), Memory::HostBlocking)
    }
    fn rocrand_destroy_generator(handle: *mut Handle) {
        if handle.is_null() { Ok(()) } else { destroy(handle, "rocrand_destroy_generator") }
    }
    fn rocrand_get_version(out: *mut i32) { put(out, || Ok(500_200)) }

    fn rocrand_create_poisson_distribution(lambda: f64, out: *mut u64) {
        put(out, || upload(&Discrete::poisson(lambda)?))
    }
    fn rocrand_create_discrete_distribution(weights: *const f64, size: u32, first: u32, out: *mut u64) {
        if weights.is_null() || size == 0 {
            return Err(Problem::Range.because("there are no probabilities"));
        }
        put(out, || upload(&Discrete::new(first, std::slice::from_raw_parts(weights, size as usize))?))
    }
    fn rocrand_destroy_discrete_distribution(address: u64) {
        discrete::destroy(address).then_some(()).ok_or_else(|| Problem::Range.because("there is no such distribution"))
    }

    fn rocrand_get_direction_vectors32(out: *mut *const c_void, set: i32) {
        put(out, || Tables::vectors(&ABI, Width::Bits32, set))
    }
    fn rocrand_get_direction_vectors64(out: *mut *const c_void, set: i32) {
        put(out, || Tables::vectors(&ABI, Width::Bits64, set))
    }
    fn rocrand_get_scramble_constants32(out: *mut *const c_void) {
        put(out, || Tables::constants(&ABI, Width::Bits32))
    }
    fn rocrand_get_scramble_constants64(out: *mut *const c_void) {
        put(out, || Tables::constants(&ABI, Width::Bits64))
    }
}

methods! {
    versioned
    fn rocrand_generate(g, out: *mut u32, n: usize) { g.generate(out, n, Raw) }
    fn rocrand_generate_short(g, out: *mut u16, n: usize) { g.generate(out, n, Raw) }
    fn rocrand_generate_char(g, out: *mut u8, n: usize) { g.generate(out, n, Raw) }
    fn rocrand_generate_long_long(g, out: *mut u64, n: usize) {
        g.require_width(Width::Bits64)?;
        g.generate(out, n, Raw)
    }
    fn rocrand_generate_uniform(g, out: *mut f32, n: usize) { g.uniform(out, n, 1.0) }
    fn rocrand_generate_uniform_double(g, out: *mut f64, n: usize) { g.uniform(out, n, 1.0) }
    fn rocrand_generate_uniform_half(g, out: *mut f16, n: usize) { g.uniform(out, n, 1.0) }
    fn rocrand_generate_normal(g, out: *mut f32, n: usize, mean: f32, stddev: f32) {
        g.normal(out, n, [mean, stddev], false)
    }
    fn rocrand_generate_normal_double(g, out: *mut f64, n: usize, mean: f64, stddev: f64) {
        g.normal(out, n, [mean, stddev], false)
    }
    fn rocrand_generate_normal_half(g, out: *mut f16, n: usize, mean: u16, stddev: u16) {
        g.normal(out, n, [mean, stddev].map(f16::from_bits), false)
    }
    fn rocrand_generate_log_normal(g, out: *mut f32, n: usize, mean: f32, stddev: f32) {
        g.normal(out, n, [mean, stddev], true)
    }
    fn rocrand_generate_log_normal_double(g, out: *mut f64, n: usize, mean: f64, stddev: f64) {
        g.normal(out, n, [mean, stddev], true)
    }
    fn rocrand_generate_log_normal_half(g, out: *mut f16, n: usize, mean: u16, stddev: u16) {
        g.normal(out, n, [mean, stddev].map(f16::from_bits), true)
    }
    fn rocrand_generate_poisson(g, out: *mut u32, n: usize, lambda: f64) { g.poisson(out, n, lambda) }

    fn rocrand_initialize_generator(g) { g.initialize() }
    fn rocrand_set_stream(g, stream: *mut c_void) { g.set_stream(stream) }
    fn rocrand_set_seed(_g, seed: u64) { Ok(()) }
    fn rocrand_set_seed_uint4(_g, seed: Uint4) { Err(Problem::Type.because("a Sobol generator has no such seed")) }
    fn rocrand_set_offset(g, offset: u64) { g.set_offset(offset) }
    fn rocrand_set_ordering(g, ordering: i32) { g.check_ordering(ordering).map(|()| g.restart()) }
    fn rocrand_set_quasi_random_generator_dimensions(g, dimensions: u32) {
        g.set_dimensions(dimensions).map(|()| g.restart())
    }
}

extensions!();
