//! What the fused kernel is specialised on, and its source.

use std::sync::Arc;

use super::{arguments, device_plan::SHARED_BYTES, path_kernel::Walk, staged::Staging};
use crate::{
    combine::plan::Plan,
    error::{Error, Result},
    map::{
        device_map::{DeviceFunction, Kinds, kernel_file},
        format::Format,
        interface::Map,
    },
};

/// A block keeps a word for each dimension in shared memory.
const MAX_DIMENSIONS: usize = 4096;
/// A thread keeps all its point's outputs in registers.
const MAX_OUTPUTS: usize = 64;
const THREADS: usize = 256;
/// The most shared memory that the sums take for each point of a tile.
const SUM_BYTES: usize = 64;
/// Shared memory for a map's table. It holds the f32 normal's, and leaves room for many blocks.
const STAGING_ROOM: usize = 9 << 10;
/// The largest point of paths that is kept in shared memory, which holds a warp's worth of those.
const SHARED_POINT_BYTES: usize = 1 << 10;

/// How a block makes its points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tile {
    /// As kernels/sink/mapped_point.h does.
    Mapped {
        format: Format,
        owen: bool,
        function: &'static DeviceFunction,
        /// The functions of a list's dimensions. Any other map has none.
        listed: Kinds,
        staging: Staging,
    },
    /// As kernels/sink/path_point.h does.
    Paths { walk: Walk, is_shared: bool },
}

impl Tile {
    pub fn mapped(map: &dyn Map, format: Format, owen: bool) -> Self {
        let listed = map.columns().map(|list| list.kinds).unwrap_or_default();
        let map = map.on_device();
        // 8-byte words may fill shared memory by themselves, and their tables are too large for it.
        let lookup = map.lookup.filter(|_| !format.wide);
        let staging = lookup.map(|lookup| Staging::new(lookup, STAGING_ROOM));
        let staging = staging.filter(|staging| staging.is_whole).unwrap_or_default();
        Self::Mapped { format, owen, function: map.function, listed, staging }
    }

    pub fn paths(plan: &Plan, format: Format, owen: bool) -> Self {
        let point_bytes = plan.values() * format.dtype.size();
        let is_shared = point_bytes <= SHARED_POINT_BYTES;
        let own_bytes = SUM_BYTES + if is_shared { point_bytes } else { 0 };
        // Where memory limits the points, a thread for each factor keeps the card busier.
        let mut walk = Walk::new(plan, format, owen, THREADS / 2, is_shared);
        let is_too_large = |walk: &Walk| {
            walk.threads() > THREADS
                || walk.shared_bytes() + walk.points() * own_bytes > SHARED_BYTES
        };
        if walk.groups > 1 {
            walk.chunk /= 2;
        }
        while is_too_large(&walk) {
            walk.point_threads /= 2;
        }
        Self::Paths { walk, is_shared }
    }

    /// A power of two.
    pub fn points(&self) -> usize {
        match self {
            Self::Mapped { .. } => THREADS,
            Self::Paths { walk, .. } => walk.points(),
        }
    }

    pub fn threads(&self) -> usize {
        match self {
            Self::Mapped { .. } => THREADS,
            Self::Paths { walk, .. } => walk.threads(),
        }
    }

    /// The words that kernels/sink/rows.h keeps of a dimension's vectors. A walk needs no lower parts.
    pub fn vector_words(&self) -> usize {
        64 + if matches!(self, Self::Mapped { .. }) { THREADS } else { 0 }
    }

    /// What it copies of a map's table to shared memory.
    pub fn staging(&self) -> Staging {
        match *self {
            Self::Mapped { staging, .. } => staging,
            Self::Paths { .. } => Staging::default(),
        }
    }

    fn macros(&self) -> Vec<(&'static str, String)> {
        match *self {
            Self::Mapped { format, owen, function, listed, staging } => vec![
                ("OUT_BYTES", format.dtype.size().to_string()),
                ("WORD_BYTES", (format.word_bits() / 8).to_string()),
                ("OWEN", owen.to_string()),
                ("PRECISION", format.dtype.precision().unwrap_or(0).to_string()),
                ("MAP", listed.name_with(function)),
                ("IS_LIST", (listed != Kinds::default()).to_string()),
                ("STAGED_BYTES", staging.bytes.to_string()),
                ("IS_WHOLLY_STAGED", staging.is_whole.to_string()),
                ("IS_PADDED", staging.is_padded.to_string()),
            ],
            Self::Paths { walk, is_shared } => {
                let macros = walk.defines().into_iter().chain([("IS_SHARED", is_shared.into())]);
                macros.map(|(name, value)| (name, value.to_string())).collect()
            }
        }
    }

    fn files(&self) -> Vec<&'static str> {
        match self {
            Self::Mapped { function, listed, .. } => {
                let mut files = listed.sources_with(function);
                files.extend([kernel_file!("sink/staged.h"), kernel_file!("sink/mapped_point.h")]);
                files
            }
            Self::Paths { .. } => vec![
                kernel_file!("combine/staged_nodes.h"),
                kernel_file!("combine/normals.h"),
                kernel_file!("combine/paths.h"),
                kernel_file!("sink/path_point.h"),
            ],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegrateKernel {
    pub integrand: Arc<str>,
    /// With none, the integrand returns its one value.
    pub outputs: Option<usize>,
    pub dimensions: usize,
    pub tile: Tile,
}

impl IntegrateKernel {
    pub fn new(
        integrand: &str,
        outputs: Option<usize>,
        dimensions: usize,
        tile: Tile,
    ) -> Result<Self> {
        if dimensions > MAX_DIMENSIONS {
            return Err(Error::invalid(format!(
                "an integrand on the GPU may have at most {MAX_DIMENSIONS} dimensions, not {dimensions}"
            )));
        }
        if let Some(outputs) = outputs.filter(|outputs| !(1..=MAX_OUTPUTS).contains(outputs)) {
            return Err(Error::invalid(format!(
                "an integrand given as source has 1 to {MAX_OUTPUTS} outputs, not {outputs}"
            )));
        }
        Ok(Self { integrand: integrand.into(), outputs, dimensions, tile })
    }

    /// What comes between the device header and the user's source. Of its names, that source sees
    /// only `Point` and `real`.
    pub fn prologue(&self) -> String {
        let mut macros = self.tile.macros();
        macros.extend([
            ("BLOCK_THREADS", self.tile.threads().to_string()),
            ("LOG_TILE", self.tile.points().ilog2().to_string()),
            ("VECTOR_WORDS", self.tile.vector_words().to_string()),
            ("DIMENSIONS", self.dimensions.to_string()),
            ("OUTPUTS", self.outputs.unwrap_or(1).to_string()),
        ]);
        let mut files = vec![
            kernel_file!("map/map.h"),
            kernel_file!("words/scramble.h"),
            kernel_file!("words/sequence.h"),
            kernel_file!("sink/point.h"),
            kernel_file!("sink/rows.h"),
        ];
        files.extend(self.tile.files());
        files.extend([kernel_file!("sink/sum.h"), kernel_file!("sink/integrate.cu")]);

        let mut text = String::new();
        text.extend(macros.iter().map(|(name, value)| format!("#define {name} {value}\n")));
        let layouts = match self.tile {
            _ if !cfg!(debug_assertions) => String::new(),
            Tile::Mapped { .. } => arguments::mapped_integral_layouts(),
            Tile::Paths { .. } => arguments::path_integral_layouts(),
        };
        text += &in_namespace(&(files.concat() + &layouts));
        text += "#undef REPLICATED\n";
        text.extend(macros.iter().map(|(name, _)| format!("#undef {name}\n")));
        text + "using quasirand::detail::integral::Point;\ntypedef quasirand::detail::integral::Real real;\n"
    }

    /// The user's source with its own line numbers, and the kernel's call of it.
    pub fn integrand_and_call(&self) -> String {
        let call = match self.outputs {
            None => "values[0] = ::integrand(point, parameters)",
            Some(_) => "::integrand(point, parameters, values)",
        };
        let evaluate = format!(
            "QUASIRAND_INLINE void evaluate(const Point& point, const double* parameters, \
             double* values) {{ {call}; }}\n"
        );
        let (integrand, evaluate) = (&self.integrand, in_namespace(&evaluate));
        format!("#line 1 \"integrand\"\n{integrand}\n#line 1 \"call\"\n{evaluate}")
    }
}

fn in_namespace(source: &str) -> String {
    format!("namespace quasirand::detail::integral {{\n{source}}}\n")
}
