//! A sequence's table in a GPU's memory.

use std::sync::Arc;

use super::{arguments::SequenceSource, card::Card};
use crate::{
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
        let view = self.view(nodes);
        match replicates {
            None => SequenceSource {
                view,
                seed: 0,
                first_replicate: 0,
                replicates: 1,
                first_dimension: 0,
            },
            Some(Replicates { recipe, first, count }) => SequenceSource {
                view,
                seed: recipe.seed,
                first_replicate: first,
                replicates: count as u32,
                first_dimension: recipe.first_dimension as u32,
            },
        }
    }
}
