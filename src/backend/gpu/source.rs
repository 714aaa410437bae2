//! The source of each specialised kernel.

use std::{borrow::Cow, fmt::Display};

use super::{
    arguments::{fill_layouts, path_layouts, position_layouts},
    fill_kernel::FillKernel,
    integrate_kernel::IntegrateKernel,
    map_code::MapCode,
    path_kernel::PathKernel,
    tiling::{LINE_BYTES, SHORT_RUN, best_steps, log_threads},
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
    Integrate(IntegrateKernel),
    /// Any of those, for a run of this scramble's replicates.
    Replicated(Box<Kernel>, Scramble),
}

fn header_parts() -> Vec<Cow<'static, str>> {
    PUBLIC_HEADERS.iter().copied().map(Cow::from).collect()
}

/// The device header, then the definitions, then the files, and the checks of their structs.
fn program(
    defines: &[(&str, &dyn Display)],
    files: Vec<Cow<'static, str>>,
    layouts: fn() -> String,
) -> Source {
    let defines = defines.iter().map(|(name, value)| format!("#define {name} {value}\n"));
    let mut parts = header_parts();
    parts.push(defines.collect());
    parts.extend(files);
    Source {
        checks: cfg!(debug_assertions).then(layouts).unwrap_or_default(),
        ..Source::new(parts)
    }
}

/// Those of `maps` and of the sequence, and then `own`.
fn files(maps: Option<MapCode>, own: &[&'static str]) -> Vec<Cow<'static, str>> {
    let sequence = [kernel_file!("words/scramble.h"), kernel_file!("words/sequence.h")];
    [&MapCode::files(maps), &sequence[..], own].concat().into_iter().map(Cow::from).collect()
}

fn fill_files(fill: &FillKernel) -> Vec<Cow<'static, str>> {
    let sink: &[_] = match fill.layout {
        _ if fill.has_short_runs => {
            &[kernel_file!("words/toggles.h"), kernel_file!("sink/short_runs.cu")]
        }
        Layout::PointMajor => {
            &[kernel_file!("sink/regroup.h"), kernel_file!("sink/point_major.cu")]
        }
        Layout::DimensionMajor => &[kernel_file!("sink/dimension_major.cu")],
    };
    files(
        Some(fill.code()),
        &[&[kernel_file!("sink/staged.h"), kernel_file!("sink/fill.h")], sink].concat(),
    )
}

fn path_files(paths: &PathKernel) -> Vec<Cow<'static, str>> {
    let own = [
        kernel_file!("words/toggles.h"),
        kernel_file!("combine/staged_nodes.h"),
        kernel_file!("combine/plan.h"),
        kernel_file!("combine/wide.h"),
        kernel_file!("combine/walk.h"),
    ];
    let mut files = files(paths.shape.then, &own);
    files.push(paths.shape.definition("Shape", &[]).into());
    files.extend([paths.inputs_file(), kernel_file!("sink/paths.cu")].map(Cow::from));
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

    /// The shared memory that a launch must set aside for each block.
    pub fn launch_bytes(&self) -> usize {
        match self {
            Self::Paths(paths) => paths.launch_bytes(),
            Self::Replicated(kernel, _) => kernel.launch_bytes(),
            _ => 0,
        }
    }

    pub fn source(&self) -> Source {
        match *self {
            Self::Position => {
                program(&[], vec![kernel_file!("words/position.cu").into()], position_layouts)
            }
            Self::Fill(fill) => program(
                &[
                    ("OUT_BYTES", &fill.value_bytes()),
                    ("WORD_BYTES", &(fill.format.word_bits() / 8)),
                    ("PRECISION", &fill.format.dtype.precision().unwrap_or(0)),
                    ("OWEN", &fill.owen),
                    ("MAP", &fill.code().name()),
                    ("IS_LIST", &fill.code().is_list()),
                    ("KEPT_BYTES", &fill.kept_bytes()),
                    ("STAGED_BYTES", &fill.staging.bytes),
                    ("IS_WHOLLY_STAGED", &fill.staging.is_whole),
                    ("IS_PADDED", &fill.staging.is_padded),
                    ("IS_POINT_MAJOR", &(fill.layout == Layout::PointMajor)),
                    ("IS_REGROUPED", &u8::from(fill.is_regrouped())),
                    ("LOG_THREADS", &log_threads(fill.layout)),
                    ("MAX_LOG_STEPS", &best_steps(&fill).next_power_of_two().ilog2()),
                    ("LINE_BYTES", &LINE_BYTES),
                    ("SHORT_RUN", &SHORT_RUN),
                ],
                fill_files(&fill),
                fill_layouts,
            ),
            Self::Paths(ref paths) => {
                let defines = paths.defines();
                let defines =
                    Vec::from_iter(defines.iter().map(|(name, value)| (*name, value as _)));
                program(&defines, path_files(paths), path_layouts)
            }
            Self::Replicated(ref kernel, scramble) => {
                let mut source = kernel.source();
                source.parts.insert(0, format!("#define REPLICATED {}\n", scramble as u8).into());
                source
            }
            Self::Integrate(ref kernel) => {
                let mut parts = header_parts();
                parts.push(kernel.prologue().into());
                Source {
                    user_code: kernel.integrand_and_call(),
                    entry_point: c"quasirand_integrate",
                    ..Source::new(parts)
                }
            }
        }
    }
}
