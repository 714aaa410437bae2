//! Compiles the kernels with the vendors' own compilers, which need no GPU. Those tests are
//! ignored unless asked for; .ci/run installs what they need.

use super::{
    fill_kernel::FillKernel,
    hardware::Hardware,
    integrate_kernel::{Code, IntegrateKernel},
    map_code::MapCode,
    path_kernel::PathKernel,
    source::Kernel,
};
use crate::{
    backend::interface::Stages,
    combine::{
        brownian::{Brownian, Construction},
        copula::Copula,
        joint::Joint,
        multivariate_normal::MultivariateNormal,
    },
    element::Dtype::{self, *},
    map::format::Format,
    marginals::{distribution::Distribution as D, list::Marginals},
    recipe::{scramble::Scramble, width::Width},
    runtime::{compiler::Compiler, locate, vendor::Vendor},
    sink::request::Layout,
};

const LAYOUTS: [Layout; 2] = [Layout::PointMajor, Layout::DimensionMajor];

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

const STREAMED: &str = "__device__ double integrand(const Point& w, const double*) {
    real sum = 0;
    w.for_each_step([&](int step, auto values) {
        for (int factor = 0; factor < Point::factors; factor++) sum += exp(values[factor] + step);
    });
    return sum;
}";

/// Every branch of the source, in each layout.
fn kernels(hardware: Hardware) -> Vec<Kernel> {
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
    let mut kernels = marginal_kernels(hardware);
    kernels.push(Kernel::Position);
    kernels.extend(replicated_kernels(hardware));
    for (distribution, dtype, owen) in outputs {
        let format = Format::new(dtype, Width::Bits64);
        let map = distribution.map(format).unwrap();
        let fills = LAYOUTS
            .map(|layout| FillKernel::new(layout, format, &map.on_device(), owen).fitted(hardware));
        kernels.extend([fills[0], fills[1], fills[0].in_short_runs()].map(Kernel::Fill));
    }
    for dtype in [F32, F64] {
        let format = Format::new(dtype, Width::Bits64);
        for joint in joints(format) {
            kernels.extend(LAYOUTS.map(|layout| {
                Kernel::Paths(PathKernel::new(&joint, format, true, layout, hardware))
            }));
        }
        kernels.push(fused(INTEGRAND, None, dtype, hardware));
        kernels.push(fused(LADDER, Some(64), dtype, hardware));
        kernels.extend(fused_joints(format, hardware));
    }
    kernels
}

/// The largest lists in the most lanes and the widest words, and the maps that stand alone.
fn marginal_kernels(hardware: Hardware) -> Vec<Kernel> {
    let discrete = "integers(0, 9), poisson(3), categorical(1, 2), constant(-3)";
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
            let stages = Stages { format, map: map.clone(), joints: Vec::new() };
            kernels.push(tilted(Some((PRODUCT, None)), &stages, dimensions, hardware));
        }
        for layout in LAYOUTS {
            let kernel = FillKernel::new(layout, format, &map.on_device(), true);
            let kernel = map.columns().map_or(kernel, |list| kernel.listing(list.kinds));
            kernels.push(Kernel::Fill(kernel.fitted(hardware)));
        }
    }
    kernels
}

/// Each sink, under the two scrambles that hash the most.
fn replicated_kernels(hardware: Hardware) -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for (scramble, dtype) in [(Scramble::Lms, F32), (Scramble::Owen, F64)] {
        let (format, owen) = (Format::new(dtype, Width::Bits64), scramble == Scramble::Owen);
        let map = D::STANDARD_NORMAL.map(format).unwrap();
        let fill = |layout| {
            Kernel::Fill(FillKernel::new(layout, format, &map.on_device(), owen).fitted(hardware))
        };
        let [bridge, ..] = joints(format);
        let paths =
            |layout| Kernel::Paths(PathKernel::new(&bridge, format, owen, layout, hardware));
        let sinks = LAYOUTS.into_iter().flat_map(|layout| [fill(layout), paths(layout)]);
        kernels.extend(sinks.map(|kernel| kernel.replicated(Some(scramble))));
    }
    kernels
}

fn times(steps: usize) -> Vec<f64> {
    (1..=steps).map(|step| step as f64).collect()
}

fn covariance(size: usize) -> Vec<Vec<f64>> {
    (0..size).map(|i| (0..size).map(|j| if i == j { 1.0 } else { 0.5 }).collect()).collect()
}

/// The deepest bridge, the largest rotation, mixings of each kind with and without both, and a copula.
fn joints(format: Format) -> [Joint; 7] {
    let alone = |plan| Joint { first: 0, plan, then: None };
    let mixed = |steps, size, construction| {
        alone(
            Brownian::with_covariance(&times(steps), &covariance(size), construction).unwrap().plan,
        )
    };
    let copula =
        Copula::new(&"[gamma(2, 1), poisson(3)]".parse().unwrap(), &covariance(2)).unwrap();
    [
        alone(Brownian::new(&times(100_000), 1, Construction::Bridge).unwrap().plan),
        alone(Brownian::new(&times(1024), 1, Construction::Pca).unwrap().increments().plan),
        mixed(20, 16, Construction::Steps),
        mixed(6000, 16, Construction::Pca),
        mixed(64, 5, Construction::Pca),
        alone(MultivariateNormal::new(&[0.0; 300], &covariance(300)).unwrap().plan),
        Joint { then: Some(copula.marginals.map(format, 2).unwrap()), ..alone(copula.normal.plan) },
    ]
}

fn integrate_kernel(
    integrand: Option<(&str, Option<usize>)>,
    stages: &Stages,
    dimensions: usize,
    hardware: Hardware,
) -> IntegrateKernel {
    let code = integrand.map(|(source, outputs)| Code { source: source.into(), outputs });
    let is_streamed = integrand.is_some_and(|(source, _)| source == STREAMED);
    IntegrateKernel::new(
        code,
        stages,
        (dimensions, dimensions.min(32)),
        (true, is_streamed),
        hardware,
    )
    .unwrap()
    .0
}

fn tilted(
    integrand: Option<(&str, Option<usize>)>,
    stages: &Stages,
    dimensions: usize,
    hardware: Hardware,
) -> Kernel {
    let kernel = integrate_kernel(integrand, stages, dimensions, hardware);
    Kernel::Integrate(kernel.tilted(dimensions.min(32), MapCode::of(&*stages.map)))
        .replicated(Some(Scramble::Owen))
}

fn normals(format: Format, joints: Vec<Joint>) -> Stages {
    Stages { format, map: D::STANDARD_NORMAL.map(format).unwrap(), joints }
}

/// The fused kernel of single inputs that takes the most shared memory.
fn fused(integrand: &str, outputs: Option<usize>, dtype: Dtype, hardware: Hardware) -> Kernel {
    let stages = normals(Format::new(dtype, Width::Bits64), Vec::new());
    Kernel::Integrate(integrate_kernel(Some((integrand, outputs)), &stages, 4096, hardware))
        .replicated(Some(if outputs.is_none() { Scramble::Owen } else { Scramble::Lms }))
}

/// Paths that are stored, in shared memory and beyond, paths that are streamed, and a list's points for arrays.
fn fused_joints(format: Format, hardware: Hardware) -> Vec<Kernel> {
    let shared = 1024 / format.dtype.size();
    let cases = [
        (shared, 1, LADDER),
        (shared / 8, 8, LADDER),
        (256, 16, LADDER),
        (252, 1, STREAMED),
        (64, 5, STREAMED),
        (252, 50, STREAMED),
    ];
    let mut kernels = Vec::from(cases.map(|(steps, factors, source)| {
        let plan =
            Brownian::with_covariance(&times(steps), &covariance(factors), Construction::Pca)
                .unwrap()
                .plan;
        let stages = normals(format, vec![Joint { first: 0, plan, then: None }]);
        tilted(Some((source, (source == LADDER).then_some(64))), &stages, steps * factors, hardware)
    }));
    let [.., basket, _, copula] = joints(format);
    let stages = normals(format, vec![Joint { first: 1, ..copula }, Joint { first: 4, ..basket }]);
    kernels.push(tilted(None, &stages, 325, hardware));
    kernels
}

/// A launch that asked for more would fail.
#[test]
fn every_shape_of_paths_fits_in_shared_memory() {
    let cards = [
        (Hardware::new(Vendor::Cuda, "sm_90"), 227 << 10),
        (Hardware::new(Vendor::Cuda, "sm_70"), 48 << 10),
        (Hardware::new(Vendor::Hip, "gfx942"), 64 << 10),
    ];
    let sizes = [1, 2, 12, 33, 252, 5000, 100_000]
        .into_iter()
        .flat_map(|steps| [1, 2, 3, 5, 8, 9, 12, 50, 130, 300].map(|factors| (steps, factors)))
        .filter(|(steps, factors)| steps * factors <= 1 << 20);
    for (steps, factors) in sizes {
        for construction in [Construction::Bridge, Construction::Steps, Construction::Pca] {
            let paths =
                Brownian::with_covariance(&times(steps), &covariance(factors), construction);
            let joint = Joint { first: 0, plan: paths.unwrap().plan, then: None };
            for (dtype, layout) in [F32, F64].into_iter().flat_map(|t| LAYOUTS.map(|l| (t, l))) {
                for (hardware, limit) in cards {
                    let format = Format::new(dtype, Width::Bits64);
                    let kernel = PathKernel::new(&joint, format, true, layout, hardware);
                    assert!(kernel.shared_bytes() <= limit, "{kernel:?} on {hardware:?}");
                }
            }
        }
    }
}

/// Compiles every kernel, and hands each image to `check`.
fn compile_all(vendor: Vendor, major: i32, target: &str, check: impl Fn(&Kernel, &[u8])) {
    let search =
        if vendor == Vendor::Cuda { locate::nvrtc(major) } else { locate::hiprtc(None, major) };
    let (compiler, hardware) =
        (Compiler::find(vendor, target, search).unwrap(), Hardware::new(vendor, target));
    for kernel in kernels(hardware) {
        let image = compiler.compile(&kernel.source());
        let image = image.unwrap_or_else(|error| panic!("{kernel:?} for {target}: {error}"));
        assert!(image.starts_with(b"\x7fELF"));
        assert!(after(&image, kernel.source().entry_point.to_bytes_with_nul()).is_some());
        check(&kernel, &image);
    }
    let wrong = fused("\n\nnonsense", None, F32, hardware);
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
    let image = compiler
        .compile(&fused(integrand, None, F32, Hardware::new(Vendor::Cuda, "sm_90")).source())
        .unwrap();
    assert!(image.starts_with(b"\x7fELF"));
}

/// Its C++ is stricter, and it alone knows the oldest cards.
#[test]
#[ignore = "needs NVRTC 11.8"]
fn the_oldest_nvrtc_compiles_the_kernels() {
    compile_all(Vendor::Cuda, 11, "sm_70", |_, _| {});
}

#[test]
#[ignore = "needs hipRTC 6"]
fn hiprtc_compiles_the_kernels_for_cdna() {
    compile_with_no_scratch_and_room_for_several_wavefronts(["gfx90a:sramecc+:xnack-", "gfx942"]);
}

#[test]
#[ignore = "needs hipRTC 6"]
fn hiprtc_compiles_the_kernels_for_rdna() {
    compile_with_no_scratch_and_room_for_several_wavefronts(["gfx1100", "gfx1201"]);
}

/// A kernel that spills to scratch memory is slow, and old compilers have got such code wrong.
fn compile_with_no_scratch_and_room_for_several_wavefronts(targets: [&str; 2]) {
    for target in targets {
        let faults = std::cell::RefCell::new(Vec::new());
        compile_all(Vendor::Hip, 6, target, |kernel, image| {
            assert!(after(image, target.as_bytes()).is_some(), "{kernel:?} is not for {target}");
            let [scratch, spills, shared, threads] = [
                ".private_segment_fixed_size",
                ".vgpr_spill_count",
                ".group_segment_fixed_size",
                ".max_flat_workgroup_size",
            ]
            .map(|key| number(image, key));
            let shared = shared + kernel.launch_bytes();
            let blocks = (64 << 10) / shared.max(1);
            if scratch + spills > 0 || blocks < 2 || blocks * threads.div_ceil(64) < 4 {
                faults.borrow_mut().push(format!(
                    "{scratch} bytes of scratch, {spills} spills, {shared} of LDS: {kernel:?}"
                ));
            }
        });
        assert!(faults.borrow().is_empty(), "for {target}:\n{}", faults.borrow().join("\n"));
    }
}

/// A whole number of a code object's metadata. That is MessagePack, where a value follows its key.
fn number(image: &[u8], key: &str) -> usize {
    let big_endian = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    match after(image, key.as_bytes()).unwrap() {
        [0xcc, rest @ ..] => big_endian(&rest[..1]),
        [0xcd, rest @ ..] => big_endian(&rest[..2]),
        [0xce, rest @ ..] => big_endian(&rest[..4]),
        small => small[0].into(),
    }
}
