//! Compiles the kernels with the vendors' own compilers, which need no GPU. These tests are
//! ignored unless asked for; .ci/run installs what they need.

use std::sync::Arc;

use super::{
    fill_kernel::FillKernel,
    integrate_kernel::{IntegrateKernel, Tile},
    path_kernel::PathKernel,
    row_kernel::RowKernel,
    source::Kernel,
};
use crate::{
    combine::{
        brownian::{Brownian, Construction},
        plan::Plan,
    },
    element::Dtype::{self, *},
    map::format::Format,
    marginals::{distribution::Distribution as D, list::Marginals},
    recipe::{scramble::Scramble, width::Width},
    runtime::{compiler::Compiler, locate, vendor::Vendor},
    sink::request::Layout,
};

const INTEGRAND: &str = "__device__ double integrand(const Point& x, const double* p) {
    return x[0] * exp(x[1]) + quasirand::Cursor(*(const quasirand_view*)p, 0, 5).log_normal<real>();
}";

const LADDER: &str = "__device__ void integrand(const Point& x, const double* p, double* values) {
#pragma unroll
    for (int k = 0; k < 64; k++) values[k] = fmax(x[0] + x[1] - p[0] * k, 0.0);
}";

const PRODUCT: &str = "__device__ double integrand(const Point& x, const double*) {
    double product = 1;
    for (int j = 0; j < Point::dimensions; j++) product *= x[j];
    return product;
}";

/// Every branch of the source, in each layout.
fn kernels() -> Vec<Kernel> {
    let log_normal = D::LogNormal { mean: 0.0, stddev: 1.0 };
    let outputs = [
        (D::Raw, U8, true),
        (D::Raw, U16, false),
        (D::Raw, U64, true),
        (D::Uniform, F32, false),
        (D::Poisson { lambda: 1e5 }, U32, false),
        (D::STANDARD_NORMAL, F32, false),
        (log_normal, F16, true),
        (log_normal, F64, false),
    ];
    let mut kernels = marginal_kernels();
    kernels.push(Kernel::Position);
    kernels.extend(replicated_kernels());
    for (distribution, dtype, owen) in outputs {
        let format = Format::new(dtype, Width::Bits64);
        let map = distribution.map(format).unwrap();
        let map = map.on_device();
        for layout in [Layout::PointMajor, Layout::DimensionMajor] {
            kernels.push(Kernel::Fill(FillKernel::new(layout, format, &map, owen)));
        }
        let kernel = FillKernel::new(Layout::PointMajor, format, &map, owen);
        kernels.push(Kernel::Fill(kernel.in_short_runs()));
    }
    for (dtype, wide) in [(F32, false), (F64, true)] {
        for plan in plans() {
            kernels
                .extend(RowKernel::new(&plan, Format { dtype, wide }, true).map(Kernel::PathRows));
            for layout in [Layout::PointMajor, Layout::DimensionMajor] {
                kernels.push(Kernel::Paths(PathKernel::new(
                    &plan,
                    Format { dtype, wide },
                    true,
                    layout,
                )));
            }
        }
        kernels.push(fused(INTEGRAND, None, dtype));
        kernels.push(fused(LADDER, Some(64), dtype));
        kernels.extend(fused_paths(Format { dtype, wide }));
    }
    kernels
}

/// The largest lists in the most lanes and the widest words, and the maps that stand alone.
fn marginal_kernels() -> Vec<Kernel> {
    let discrete = "integers(0, 9), poisson(3), categorical(1, 2)";
    let all = format!(
        "[{discrete}, uniform, uniform(1, 2), uniform-open(1, 2), normal, log-normal, \
         log-normal(0, 50), gamma(2, 1), gamma(0.05, 1)]"
    );
    let discrete = format!("[{discrete}]");
    let outputs = [
        (&all[..], BF16),
        (&all, F32),
        (&all, F64),
        (&discrete, I8),
        (&discrete, I64),
        ("gamma(0.05, 1)", F32),
        ("[normal(0, 1), normal(1, 2)]", F32),
    ];
    let mut kernels = Vec::new();
    for (text, dtype) in outputs {
        let (marginals, format) =
            (text.parse::<Marginals>().unwrap(), Format::new(dtype, Width::Bits64));
        let dimensions = marginals.dimensions().unwrap_or(2);
        let map = marginals.map(format, dimensions).unwrap();
        if matches!(dtype, F32 | F64) {
            let tile = Tile::mapped(&*map, format, true);
            let fused = IntegrateKernel::new(PRODUCT, None, dimensions, tile);
            kernels.push(Kernel::Integrate(fused.unwrap()).replicated(Some(Scramble::Owen)));
        }
        for layout in [Layout::PointMajor, Layout::DimensionMajor] {
            let kernel = FillKernel::new(layout, format, &map.on_device(), true);
            kernels.push(Kernel::Fill(
                map.columns().map_or(kernel, |list| kernel.listing(list.kinds)),
            ));
        }
    }
    kernels
}

/// Each sink, under the two scrambles that hash the most.
fn replicated_kernels() -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for (scramble, dtype) in [(Scramble::Lms, F32), (Scramble::Owen, F64)] {
        let (format, owen) = (Format::new(dtype, Width::Bits64), scramble == Scramble::Owen);
        let map = D::STANDARD_NORMAL.map(format).unwrap();
        let map = map.on_device();
        let [bridge, pca, ..] = plans();
        let sinks = [
            Kernel::Fill(FillKernel::new(Layout::PointMajor, format, &map, owen)),
            Kernel::Fill(FillKernel::new(Layout::DimensionMajor, format, &map, owen)),
            Kernel::Paths(PathKernel::new(&bridge, format, owen, Layout::DimensionMajor)),
            Kernel::PathRows(RowKernel::new(&pca, format, owen).unwrap()),
        ];
        kernels.extend(sinks.map(|kernel| kernel.replicated(Some(scramble))));
    }
    kernels
}

/// The deepest bridge, the largest rotation and row, and the widest mixing, with and without both.
fn plans() -> [Arc<Plan>; 4] {
    let times = |steps: u32| Vec::from_iter((1..=steps).map(f64::from));
    let covariance = vec![[1.0; 16]; 16];
    [
        Brownian::new(&times(100_000), 1, Construction::Bridge),
        Brownian::new(&times(1024), 1, Construction::Pca).map(Brownian::increments),
        Brownian::with_covariance(&times(20), &covariance, Construction::Steps),
        Brownian::with_covariance(&times(6000), &covariance, Construction::Pca),
    ]
    .map(|brownian| brownian.unwrap().plan)
}

/// The fused kernel that takes the most shared memory.
fn fused(integrand: &str, outputs: Option<usize>, dtype: Dtype) -> Kernel {
    let format = Format::new(dtype, Width::Bits64);
    let map = D::STANDARD_NORMAL.map(format).unwrap();
    let tile = Tile::mapped(&*map, format, outputs.is_none());
    Kernel::Integrate(IntegrateKernel::new(integrand, outputs, 4096, tile).unwrap())
        .replicated(Some(if outputs.is_none() { Scramble::Owen } else { Scramble::Lms }))
}

/// The paths that take the most shared memory, alone and mixed, and some that are too long for it.
fn fused_paths(format: Format) -> [Kernel; 3] {
    let shared = 1024 / format.dtype.size();
    [(shared, 1), (shared / 8, 8), (256, 16)].map(|(steps, factors)| {
        let times = Vec::from_iter((1..=steps).map(|step| step as f64));
        let covariance = vec![vec![1.0; factors]; factors];
        let plan = Brownian::with_covariance(&times, &covariance, Construction::Pca).unwrap().plan;
        let tile = Tile::paths(&plan, format, true);
        Kernel::Integrate(IntegrateKernel::new(LADDER, Some(64), plan.values(), tile).unwrap())
            .replicated(Some(Scramble::Owen))
    })
}

/// Compiles every kernel, and hands each image to `check`.
fn compile_all(vendor: Vendor, major: i32, target: &str, check: impl Fn(&Kernel, &[u8])) {
    let search =
        if vendor == Vendor::Cuda { locate::nvrtc(major) } else { locate::hiprtc(None, major) };
    let compiler = Compiler::find(vendor, target, search).unwrap();
    for kernel in kernels() {
        let image = compiler.compile(&kernel.source());
        let image = image.unwrap_or_else(|error| panic!("{kernel:?} for {target}: {error}"));
        assert!(image.starts_with(b"\x7fELF"));
        assert!(after(&image, kernel.source().entry_point.to_bytes_with_nul()).is_some());
        check(&kernel, &image);
    }
    let wrong = fused("\n\nnonsense", None, F32);
    let error = compiler.compile(&wrong.source()).unwrap_err().to_string();
    assert!(error.contains("integrand(3)") || error.contains("integrand:3"), "{error}");
}

/// What follows the first `text` in `image`.
fn after<'a>(image: &'a [u8], text: &[u8]) -> Option<&'a [u8]> {
    let start = image.windows(text.len()).position(|window| window == text)?;
    Some(&image[start + text.len()..])
}

#[test]
#[ignore = "needs NVRTC 13"]
fn nvrtc_compiles_the_kernels() {
    for target in ["sm_90", "sm_120"] {
        compile_all(Vendor::Cuda, 13, target, |_, _| {});
    }
}

/// Our own kernels are compiled with `--minimal`, which would take these away.
#[test]
#[ignore = "needs NVRTC 13"]
fn an_integrand_has_the_types_of_the_cuda_runtime() {
    let integrand = "__device__ double integrand(const Point& x, const double* p) {
        return tex1D<float>((cudaTextureObject_t)p[0], x[0]) + cudaSuccess;
    }";
    let compiler = Compiler::find(Vendor::Cuda, "sm_90", locate::nvrtc(13)).unwrap();
    let image = compiler.compile(&fused(integrand, None, F32).source()).unwrap();
    assert!(image.starts_with(b"\x7fELF"));
}

/// Its C++ is stricter, and it alone knows the oldest cards.
#[test]
#[ignore = "needs NVRTC 11.8"]
fn the_oldest_nvrtc_compiles_the_kernels() {
    compile_all(Vendor::Cuda, 11, "sm_70", |_, _| {});
}

/// A kernel that spills to scratch memory is slow, and old compilers have got such code wrong.
#[test]
#[ignore = "needs hipRTC 6"]
fn hiprtc_compiles_the_kernels_with_no_scratch() {
    for target in ["gfx90a:sramecc+:xnack-", "gfx942", "gfx1100", "gfx1201"] {
        compile_all(Vendor::Hip, 6, target, |kernel, image| {
            assert!(after(image, target.as_bytes()).is_some(), "{kernel:?} is not for {target}");
            // The metadata is MessagePack, where a value follows its key and 0 is the byte 0.
            for key in [".private_segment_fixed_size", ".vgpr_spill_count"] {
                let value = after(image, key.as_bytes()).unwrap()[0];
                assert_eq!(value, 0, "{key} of {kernel:?} for {target}");
            }
        });
    }
}
