//! The source of each specialised kernel.

use std::{borrow::Cow, fmt::Display};

use super::{
    arguments::{fill_layouts, path_layouts, position_layouts},
    fill_kernel::FillKernel,
    integrate_kernel::IntegrateKernel,
    path_kernel::PathKernel,
    row_kernel::RowKernel,
    tiling::{LINE_BYTES, best_steps, log_threads},
};
use crate::{
    map::device_map::kernel_file,
    recipe::scramble::Scramble,
    runtime::source::{Source, amalgamate},
    sink::request::Layout,
};

/// The public device header and its parts, each after those that it includes.
const PUBLIC_HEADERS: &[&str] = &[
    kernel_file!("quasirand/constants.h"),
    kernel_file!("quasirand/portability.h"),
    kernel_file!("quasirand/view.h"),
    kernel_file!("quasirand/words.h"),
    kernel_file!("quasirand/arithmetic.h"),
    kernel_file!("quasirand/normal_quantile.h"),
    kernel_file!("quasirand/exp.h"),
    kernel_file!("quasirand/sampler.h"),
    kernel_file!("quasirand_kernel.h"),
];

/// `quasirand_kernel.h` as one text, to put before your own kernel's source when you compile it
/// at run time. A kernel then draws from a [`DeviceView`](crate::DeviceView).
pub fn device_header() -> String {
    amalgamate(PUBLIC_HEADERS.iter().copied())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    Position,
    Fill(FillKernel),
    Paths(PathKernel),
    PathRows(RowKernel),
    Integrate(IntegrateKernel),
    /// Any of those, for a run of this scramble's replicates.
    Replicated(Box<Kernel>, Scramble),
}

fn word_bytes(wide: bool) -> usize {
    if wide { 8 } else { 4 }
}

fn header_parts() -> Vec<Cow<'static, str>> {
    PUBLIC_HEADERS.iter().copied().map(Cow::from).collect()
}

/// The device header, then the definitions, then the files, and the checks of their structs.
fn program(
    defines: &[(&str, &dyn Display)],
    files: &[&'static str],
    layouts: fn() -> String,
) -> Source {
    let defines = defines.iter().map(|(name, value)| format!("#define {name} {value}\n"));
    let mut parts = header_parts();
    parts.push(defines.collect());
    parts.extend(files.iter().copied().map(Cow::from));
    parts.extend(cfg!(debug_assertions).then(layouts).map(Cow::from));
    Source { parts, user_code: None, entry_point: c"run" }
}

fn fill_files(fill: &FillKernel) -> Vec<&'static str> {
    let mut files = vec![kernel_file!("map/map.h")];
    files.extend(fill.map_sources());
    files.extend([
        kernel_file!("words/scramble.h"),
        kernel_file!("words/sequence.h"),
        kernel_file!("sink/staged.h"),
        kernel_file!("sink/fill.h"),
    ]);
    match fill.layout {
        _ if fill.has_short_runs => files.push(kernel_file!("sink/short_runs.cu")),
        Layout::PointMajor => {
            files.extend([kernel_file!("sink/regroup.h"), kernel_file!("sink/point_major.cu")])
        }
        Layout::DimensionMajor => files.push(kernel_file!("sink/dimension_major.cu")),
    }
    files
}

impl Kernel {
    /// This kernel for replicates, if they have a scramble.
    pub fn replicated(self, scramble: Option<Scramble>) -> Self {
        match scramble {
            Some(scramble) => Self::Replicated(Box::new(self), scramble),
            None => self,
        }
    }

    pub fn source(&self) -> Source {
        let of_paths = |defines: Vec<(&str, usize)>, files: &[&'static str]| {
            let shared = [
                kernel_file!("map/map.h"),
                kernel_file!("words/scramble.h"),
                kernel_file!("words/sequence.h"),
                kernel_file!("combine/staged_nodes.h"),
            ];
            let defines = Vec::from_iter(defines.iter().map(|(name, value)| (*name, value as _)));
            program(&defines, &[&shared, files].concat(), path_layouts)
        };
        match *self {
            Self::Position => program(&[], &[kernel_file!("words/position.cu")], position_layouts),
            Self::Fill(fill) => program(
                &[
                    ("OUT_BYTES", &fill.value_bytes()),
                    ("WORD_BYTES", &word_bytes(fill.format.wide)),
                    ("PRECISION", &fill.format.dtype.precision().unwrap_or(0)),
                    ("OWEN", &fill.owen),
                    ("MAP", &fill.map_name()),
                    ("IS_LIST", &fill.is_list()),
                    ("KEPT_BYTES", &fill.kept_bytes()),
                    ("STAGED_BYTES", &fill.staging.bytes),
                    ("IS_WHOLLY_STAGED", &fill.staging.is_whole),
                    ("IS_PADDED", &fill.staging.is_padded),
                    ("IS_POINT_MAJOR", &(fill.layout == Layout::PointMajor)),
                    ("IS_REGROUPED", &u8::from(fill.is_regrouped())),
                    ("LOG_THREADS", &log_threads(fill.layout)),
                    ("MAX_LOG_STEPS", &best_steps(&fill).next_power_of_two().ilog2()),
                    ("LINE_BYTES", &LINE_BYTES),
                ],
                &fill_files(&fill),
                fill_layouts,
            ),
            Self::Paths(paths) => of_paths(
                paths.defines(),
                &[
                    kernel_file!("combine/normals.h"),
                    kernel_file!("combine/paths.h"),
                    kernel_file!("sink/paths.cu"),
                ],
            ),
            Self::PathRows(rows) => of_paths(rows.defines(), &[kernel_file!("sink/path_rows.cu")]),
            Self::Replicated(ref kernel, scramble) => {
                let mut source = kernel.source();
                source
                    .parts
                    .insert(0, format!("#define REPLICATED {}\n", scramble.number()).into());
                source
            }
            Self::Integrate(ref kernel) => {
                let mut parts = header_parts();
                parts.push(kernel.prologue().into());
                let user_code = Some(kernel.integrand_and_call());
                Source { parts, user_code, entry_point: c"quasirand_integrate" }
            }
        }
    }
}
