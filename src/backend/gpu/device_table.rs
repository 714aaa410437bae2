//! A sequence's table in a GPU's memory.

use std::sync::Arc;

use super::{
    arguments::{NumberSource, SequenceSource},
    card::Card,
};
use crate::{
    backend::interface::{Job, Numbers},
    error::Result,
    recipe::replicates::Replicates,
    runtime::{api::Address, memory::Allocation},
    words::{table::Table, view::DeviceView},
};

#[derive(Clone)]
pub struct DeviceTable {
    pub card: Arc<Card>,
    pub host: Arc<Table>,
    /// Each launch must hold this.
    pub rows: Arc<Allocation>,
}

impl DeviceTable {
    pub fn new(card: &Arc<Card>, table: &Arc<Table>) -> Result<Self> {
        let rows = card.upload_table(table)?;
        Ok(Self { card: card.clone(), host: table.clone(), rows })
    }

    /// `nodes` is the card's, or null for a kernel that reads none through the view.
    pub fn view(&self, nodes: Address) -> DeviceView {
        DeviceView::new(&self.host, self.rows.address(), nodes)
    }

    /// What a kernel makes its rows from. `nodes` is as for the view.
    pub fn source(&self, replicates: Option<Replicates>, nodes: Address) -> SequenceSource {
        let count = replicates.map_or(1, |replicates| replicates.count as u32);
        SequenceSource {
            view: self.view(nodes),
            seed: replicates.map_or(0, |replicates| replicates.recipe.seed),
            first_replicate: replicates.map_or(0, |replicates| replicates.first),
            replicates: count,
            first_dimension: replicates
                .map_or(0, |replicates| replicates.recipe.first_dimension as u32),
            offsets: NumberSource::default(),
            first_replicates: NumberSource::default(),
            parts: count,
        }
    }

    /// Likewise, with the job's starts if the device holds those.
    pub fn source_for(&self, job: Job, nodes: Address) -> SequenceSource {
        let source = self.source(job.replicates, nodes);
        let Some(starts) = job.starts else { return source };
        let numbers = |Numbers { address, words_each, is_signed }, last| NumberSource {
            words: address,
            words_each,
            is_signed: is_signed.into(),
            last,
        };
        let last_replicate = u64::MAX - u64::from(source.replicates - 1);
        SequenceSource {
            offsets: numbers(starts.offsets, (self.host.end() - job.request.points as u128) as u64),
            first_replicates: starts
                .replicates
                .map(|given| numbers(given, last_replicate))
                .unwrap_or_default(),
            parts: job.parts() as u32,
            ..source
        }
    }
}
