//! The map of every continuous distribution that is drawn from a table of pieces.

use std::{panic::RefUnwindSafe, sync::Arc};

use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec};

use super::{
    device_map::{Cost, DeviceFunction, DeviceMap, Lookup, kernel_file},
    format::Format,
    interface::{Map, SharedMap},
    law::{Law, SharedLaw},
    quantile::{
        evaluate::{Pieces, least_tail},
        fit::fit,
        function::{Quantile, Tail},
        pieces::{Coefficient, root_count},
    },
    support::{Clamp, Support},
    writer::{Words, Writer},
};
use crate::{element::Dtype, error::Result};

const SOURCE: &str = kernel_file!("map/pieces.h");
static FLAT: DeviceFunction =
    DeviceFunction { name: "Pieces<false>", source: SOURCE, cost: Cost::Pieces };
static LINKED: DeviceFunction =
    DeviceFunction { name: "Pieces<true>", source: SOURCE, cost: Cost::Pieces };

struct Continuous<Make> {
    support: Support,
    quantile: Make,
}

/// The law with this support. `quantile` makes its quantile function, once a table is needed.
pub fn continuous<Q: Quantile>(
    support: Support,
    quantile: impl Fn() -> Result<Q> + Send + Sync + RefUnwindSafe + 'static,
) -> Result<SharedLaw> {
    Ok(Arc::new(Continuous { support, quantile }))
}

impl<Q: Quantile, Make: Fn() -> Result<Q> + Send + Sync + RefUnwindSafe> Law for Continuous<Make> {
    fn map(&self, format: Format) -> Result<SharedMap> {
        format.precision("continuous")?;
        let clamp = self.support.clamp(format)?;
        let (function, bits) = (&(self.quantile)()?, format.word_bits());
        let words: Vec<u64> = match format.real() {
            Dtype::F64 => pod_collect_to_vec(&fit::<f64>(function, bits)?),
            _ => pod_collect_to_vec(&fit::<f32>(function, bits)?),
        };
        if format.dtype.size() == 2 {
            let at = |tail, t| function.quantiles(tail, &[t]).map(|values| values[0].sum());
            let end = |tail| at(tail, least_tail(32));
            self.support.check_reach(format, [end(Tail::Lower)?, end(Tail::Upper)?])?;
            format.check_median(at(Tail::Lower, 0.5)?)?;
        }
        // The pieces count from the centre, where most words are.
        let pieces = Lookup::new(words, 0);
        let has_links = pieces.bytes() > root_bytes(format);
        Ok(Arc::new(Tabulated { format, pieces, has_links, clamp }))
    }

    fn least_table_bytes(&self, format: Format) -> usize {
        root_bytes(format)
    }

    fn has_outlier_at_origin(&self) -> bool {
        self.support.low == f64::NEG_INFINITY
    }
}

fn root_bytes(format: Format) -> usize {
    fn bytes<T: Coefficient>(format: Format) -> usize {
        root_count::<T>(format.word_bits()) * size_of::<T::Piece>()
    }
    if format.real() == Dtype::F64 { bytes::<f64>(format) } else { bytes::<f32>(format) }
}

struct Tabulated {
    format: Format,
    pieces: Lookup,
    has_links: bool,
    clamp: Clamp,
}

impl Tabulated {
    fn table<T: Coefficient>(&self) -> Pieces<'_, T> {
        let Self { format, ref pieces, has_links, clamp } = *self;
        Pieces {
            pieces: cast_slice(&pieces.words),
            word_bits: format.word_bits(),
            has_links,
            clamp,
        }
    }

    fn evaluate(&self, Writer { level, .. }: Writer, words: Option<Words>, values: &mut [u8]) {
        match self.output() {
            Dtype::F64 => self.table::<f64>().apply(level, words, cast_slice_mut(values)),
            _ => self.table::<f32>().apply(level, words, cast_slice_mut(values)),
        }
    }
}

impl Map for Tabulated {
    fn output(&self) -> Dtype {
        self.format.real()
    }

    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        self.evaluate(writer, Some(words), out);
    }

    fn apply_to_normals(&self, writer: Writer, values: &mut [u8]) -> bool {
        self.evaluate(writer, None, values);
        true
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let Clamp { least, greatest } = self.clamp;
        let parameters = [least, greatest, least_tail(self.format.word_bits()), 0.0]
            .map(|x| self.format.real_parameter(x));
        let function = if self.has_links { &LINKED } else { &FLAT };
        DeviceMap { function, parameters, lookup: Some(&self.pieces) }
    }
}
