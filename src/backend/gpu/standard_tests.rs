//! Lists the kernels that ship as PTX, makes them, and checks that the shipped ones are today's.

use std::{env, fs, path::PathBuf};

use super::{fill_kernel::FillKernel, hardware::Hardware, source::Kernel};
use crate::{
    element::Dtype::*,
    map::format::Format,
    marginals::distribution::Distribution as D,
    recipe::width::Width,
    runtime::{
        compiler::Compiler,
        locate,
        source::Source,
        standard_kernels::{all_keys, find, key},
        vendor::Vendor,
    },
    sink::request::Layout,
};

/// The oldest cards that CUDA 11 serves in full.
const ARCHITECTURE: &str = "sm_52";

/// What the vendors' functions draw, in any type and layout. The usual ones come first, as the file
/// is unpacked only as far as the kernel that is wanted.
fn sources() -> Vec<Source> {
    let log_normal = |stddev| D::LogNormal { mean: 0.0, stddev };
    let poissons = (0..80).map(|step| D::Poisson { lambda: 1e-3 * 1.3f64.powi(step) });
    let plain =
        [D::Uniform, D::STANDARD_NORMAL, D::Raw, D::UniformOpen, log_normal(1.0), log_normal(50.0)];
    let distributions = Vec::from_iter(plain.into_iter().chain(poissons));
    let mut kernels = vec![Kernel::Position];
    for dtype in [F32, F64, U32, U64, F16, BF16, U8, U16, I8, I16, I32, I64] {
        for (distribution, width) in
            distributions.iter().flat_map(|one| [(one, Width::Bits32), (one, Width::Bits64)])
        {
            let format = Format::new(dtype, width);
            let Ok(map) = distribution.map(format) else { continue };
            for layout in [Layout::DimensionMajor, Layout::PointMajor] {
                let kernel = FillKernel::new(layout, format, &map.on_device(), false);
                let kernel = Kernel::Fill(kernel.fitted(Hardware::new(Vendor::Cuda, ARCHITECTURE)));
                if !kernels.contains(&kernel) {
                    kernels.push(kernel);
                }
            }
        }
    }
    let mut keys = std::collections::HashSet::new();
    kernels.iter().map(Kernel::source).filter(|source| keys.insert(key(source))).collect()
}

#[test]
fn the_shipped_kernels_are_those_of_the_source() {
    let sources = sources();
    assert!(
        all_keys() == Vec::from_iter(sources.iter().map(key)),
        "they are stale; run tools/make-ptx"
    );
    let last = find(sources.last().unwrap()).unwrap();
    assert!(String::from_utf8(last).unwrap().contains(".entry run("));
}

/// With `PTX_FOLDER` set, it writes what `tools/make-ptx` packs, in place of comparing.
#[test]
#[ignore = "needs NVRTC 11.8"]
fn nvrtc_makes_the_shipped_kernels() {
    let compiler = Compiler::find(Vendor::Cuda, ARCHITECTURE, locate::nvrtc(11)).unwrap();
    let sources = sources();
    let compile = |source: &Source| {
        let ptx = String::from_utf8(compiler.compile_to_ptx(source).unwrap()).unwrap();
        let code = ptx
            .split_inclusive('\n')
            .filter(|line| !line.trim().is_empty() && !line.trim().starts_with("//"));
        let ptx = String::from_iter(code);
        // The driver may fuse a multiply and an add that have no rounding, which would change bits.
        for unmarked in ["mul.f", "add.f", "sub.f", "mad.f", ".approx", ".full"] {
            assert!(!ptx.contains(unmarked), "a kernel has {unmarked}");
        }
        ptx
    };
    let Some(folder) = env::var_os("PTX_FOLDER").map(PathBuf::from) else {
        // The keys cover the source, so a few kernels are enough to show a change of options.
        for source in sources.iter().step_by(16) {
            assert!(
                find(source) == Some(compile(source).into_bytes()),
                "they are stale; run tools/make-ptx"
            );
        }
        return;
    };
    fs::write(
        folder.join("keys"),
        String::from_iter(sources.iter().map(|source| key(source) + "\n")),
    )
    .unwrap();
    fs::write(folder.join("kernels"), String::from_iter(sources.iter().map(compile))).unwrap();
}
