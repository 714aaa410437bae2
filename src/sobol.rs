//! A sequence: its recipe, with the table that follows from it.

use std::{fmt, sync::Arc};

use crate::{
    constants::{SHIFT_ROW, VECTOR_ROW},
    error::Result,
    recipe::{
        definition::Recipe, directions::DirectionNumbers, replicates::Replicates,
        scramble::Scramble, width::Width,
    },
    words::{points::Points, table::Table},
};

/// An immutable Sobol sequence, cheap to clone. A [`Generator`](crate::Generator) draws from it.
///
/// ```
/// use quasirand::{Scramble, Sobol};
/// let plain = Sobol::new(2)?;
/// assert_eq!(plain.points().nth(2), Some(vec![0.75, 0.25]));
/// let replicate = plain.scrambled(Scramble::Owen, 7, 0);
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone)]
pub struct Sobol {
    pub(crate) recipe: Recipe,
    pub(crate) table: Arc<Table>,
}

impl Sobol {
    /// Plain Sobol32 in up to 2^20 `dimensions`, of which the first 21,201 are Joe and Kuo's.
    pub fn new(dimensions: usize) -> Result<Self> {
        Self::builder(dimensions).build()
    }

    /// Starts a sequence with another width, first dimension, scramble or table.
    pub fn builder(dimensions: usize) -> SobolBuilder {
        SobolBuilder(Recipe { dimensions, ..Recipe::default() })
    }

    /// The same dimensions under `scramble`, in place of any that this sequence has. Every
    /// seed and replicate gives an independent estimate. Point for point they correlate strongly,
    /// so take two inputs from two dimensions, never from two seeds.
    #[must_use]
    pub fn scrambled(&self, scramble: Scramble, seed: u64, replicate: u64) -> Self {
        let recipe = Recipe { scramble, seed, replicate, ..self.recipe.clone() };
        if scramble == self.scramble() && scramble != Scramble::None {
            return Self { table: Arc::new(self.table.rekeyed(&recipe)), recipe };
        }
        Self { table: Table::of(&recipe), recipe }
    }

    /// Another replicate of the same scramble and seed. Under `Shift` and `Owen` it shares this
    /// one's direction vectors, and costs only a few hashes for each dimension.
    #[must_use]
    pub fn with_replicate(&self, replicate: u64) -> Self {
        self.scrambled(self.scramble(), self.seed(), replicate)
    }

    /// The number of coordinates in a point.
    pub fn dimensions(&self) -> usize {
        self.table.dimensions
    }

    /// The width of the words.
    pub fn width(&self) -> Width {
        self.table.width
    }

    /// The number of its first dimension in the direction numbers.
    pub fn first_dimension(&self) -> usize {
        self.recipe.first_dimension
    }

    /// The table that it is made from.
    pub fn direction_numbers(&self) -> &DirectionNumbers {
        &self.recipe.directions
    }

    /// The kind of scramble.
    pub fn scramble(&self) -> Scramble {
        self.recipe.scramble
    }

    /// The scramble's seed, which means nothing without one.
    pub fn seed(&self) -> u64 {
        self.recipe.seed
    }

    /// Which of the seed's replicates this is.
    pub fn replicate(&self) -> u64 {
        self.recipe.replicate
    }

    /// Iterates over uniform points in [0, 1), from point 0 to the last.
    pub fn points(&self) -> Points {
        Points::new(self.table.clone())
    }

    /// Refuses a range that passes the last point, for front ends to call before they allocate.
    #[doc(hidden)]
    pub fn check_range(&self, offset: u128, points: u128) -> Result<()> {
        self.table.check_range(offset, points)
    }

    /// Likewise for a count of replicates, from this one on.
    #[doc(hidden)]
    pub fn check_replicates(&self, count: usize) -> Result<()> {
        Replicates::new(&self.recipe, count).map(drop)
    }

    /// A dimension's shift and direction vectors, aligned to the top of a `u64`, for the C
    /// libraries' getters. Not under Owen's scramble.
    #[doc(hidden)]
    pub fn shift_and_vectors(&self, dimension: usize) -> (u64, impl Iterator<Item = u64>) {
        let entry = move |row| self.table.entry(row, dimension);
        (entry(SHIFT_ROW), (VECTOR_ROW..).take(self.width().bits() as usize).map(entry))
    }

    /// A plain sequence with each dimension's vectors changed by `edit`, which gives its shift
    /// too. It serves rocRAND's fixed scramble, and `scrambled` discards it.
    #[doc(hidden)]
    pub fn edited(&self, edit: impl Fn(usize, &mut [u64]) -> u64) -> Self {
        Self { table: Arc::new(self.table.edited(edit)), recipe: self.recipe.clone() }
    }
}

impl fmt::Debug for Sobol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sobol")
            .field("dimensions", &self.dimensions())
            .field("first_dimension", &self.first_dimension())
            .field("width", &self.width())
            .field("scramble", &self.scramble())
            .field("seed", &self.seed())
            .field("replicate", &self.replicate())
            .finish_non_exhaustive()
    }
}

/// The options of a [`Sobol`] sequence.
#[derive(Clone, Debug)]
#[must_use]
pub struct SobolBuilder(Recipe);

impl SobolBuilder {
    /// Skips the dimensions before `first`. A dimension's values do not depend on its neighbours.
    pub fn first_dimension(self, first: usize) -> Self {
        Self(Recipe { first_dimension: first, ..self.0 })
    }

    /// Chooses Sobol32, the default, or Sobol64.
    pub fn width(self, width: Width) -> Self {
        Self(Recipe { width, ..self.0 })
    }

    /// Uses `table` in place of Joe and Kuo's.
    pub fn direction_numbers(self, table: &DirectionNumbers) -> Self {
        Self(Recipe { directions: table.clone(), ..self.0 })
    }

    /// Randomises the sequence, as [`Sobol::scrambled`] does.
    pub fn scramble(self, scramble: Scramble, seed: u64, replicate: u64) -> Self {
        Self(Recipe { scramble, seed, replicate, ..self.0 })
    }

    /// Builds the sequence, unless it has no dimensions or more than its table.
    pub fn build(self) -> Result<Sobol> {
        self.0.check()?;
        Ok(Sobol { table: Table::of(&self.0), recipe: self.0 })
    }
}
