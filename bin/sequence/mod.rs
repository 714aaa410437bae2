//! The options that say which values, shared by `generate` and `plot`.

mod advice;
mod correlation;
mod marginals;
mod paths;

use std::{
    hash::{BuildHasher, RandomState},
    num::NonZero,
    ops::Range,
    path::PathBuf,
};

use clap::{Args, ValueEnum, builder::TypedValueParser};
use quasirand::{
    Device, DirectionNumbers, Distribution, Draw, Dtype, Generator, Scramble, Sobol, SobolBuilder,
    Target, Width,
};

use crate::{Result, count};
use marginals::{Column, Dist, DistParser};
use paths::PathOptions;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DistributionName {
    /// The top bits of each word
    Raw,
    /// In [0, 1)
    Uniform,
    /// In (0, 1)
    UniformOpen,
    Normal,
    LogNormal,
    Poisson,
    /// Brownian paths, with one dimension for each step of each factor
    Brownian,
}

#[derive(Args)]
// Clap names a group after its struct, and each command has an `Options` too.
#[group(skip)]
pub struct Options {
    /// The number of points, such as 1048576, 2^20, 1e6 or 1_000_000
    #[arg(short = 'n', long, value_name = "N", value_parser = count::parse::<u128>, allow_negative_numbers = true)]
    pub points: u128,
    /// The index of the first point
    #[arg(long, value_name = "I", default_value = "0", value_parser = count::parse::<u64>, allow_negative_numbers = true)]
    pub offset: u64,
    /// The first dimension, counted from 0
    #[arg(long, value_name = "J", default_value = "0", value_parser = count::parse::<usize>, allow_negative_numbers = true)]
    pub first_dim: usize,
    /// The width of a word, the integer behind each value; the sequence has 2^BITS points
    #[arg(long, default_value = "32", value_parser = clap::builder::PossibleValuesParser::new(["32", "64"])
        .map(|bits| if bits == "32" { Width::Bits32 } else { Width::Bits64 }))]
    bits: Width,
    /// Your own direction numbers, in Joe and Kuo's format, or a dnet or sobol file
    #[arg(long, value_name = "FILE")]
    directions: Option<PathBuf>,

    /// How to randomise the points and keep their balance; choose owen for error bars
    #[arg(long, default_value = "none", help_heading = "Scramble")]
    scramble: Scramble,
    /// Picks the scramble's outcome, with --replicate [default: drawn, and printed on standard error]
    #[arg(long, value_name = "S", value_parser = count::parse::<u64>, allow_negative_numbers = true, help_heading = "Scramble")]
    seed: Option<u64>,
    /// Which of a seed's scrambled copies of the sequence; each gives an estimate, not a further input [default: 0]
    #[arg(long, value_name = "R", value_parser = count::parse::<u64>, allow_negative_numbers = true, help_heading = "Scramble")]
    replicate: Option<u64>,

    /// The distribution: one of these names, or a text form such as 'gamma(2.5,1)' or 'integers(1,7)'
    #[arg(long, default_value = "uniform", value_parser = DistParser(DistributionName::value_variants()), help_heading = "Values")]
    dist: Dist<DistributionName>,
    /// A dimension's name and text form, such as load='uniform(10,20)'; repeat it for each
    #[arg(long = "column", value_name = "NAME=FORM", value_parser = marginals::parse_column, conflicts_with = "dist", allow_hyphen_values = true, help_heading = "Values")]
    pub columns: Vec<Column>,
    /// A square table of the columns' correlations, for a Gaussian copula; those that it does not name are independent
    #[arg(long, value_name = "FILE", help_heading = "Values")]
    correlation: Option<PathBuf>,
    /// The type of the values [default: f64; for raw, the word's type; for poisson, u32]
    #[arg(long, help_heading = "Values")]
    dtype: Option<Dtype>,
    /// The mean of a normal, or of a log-normal's logarithm; with --covariance, one for all or M1,M2,... [default: 0]
    #[arg(long, value_name = "M", allow_hyphen_values = true, value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<f64>(), action = clap::ArgAction::Set, help_heading = "Values")]
    mean: Vec<f64>,
    /// The standard deviation, of the same [default: 1]
    #[arg(long, value_name = "S", allow_hyphen_values = true, help_heading = "Values")]
    stddev: Option<f64>,
    /// The mean of poisson, above 0 and at most 4e9
    #[arg(long, value_name = "L", allow_hyphen_values = true, help_heading = "Values")]
    lambda: Option<f64>,
    #[command(flatten)]
    paths: PathOptions,

    /// cpu, gpu, cuda:N or hip:N
    #[arg(long, default_value = "cpu", help_heading = "Running")]
    device: String,
    /// The most threads that generate and format [default: all]
    #[arg(long, value_name = "N", help_heading = "Running")]
    pub threads: Option<NonZero<usize>>,
    /// Print no advice, no account of the files read, and no progress
    #[arg(short, long, help_heading = "Running")]
    pub quiet: bool,
}

/// What is drawn, and the names of its dimensions if it has any.
struct Values {
    draw: Draw,
    names: Vec<String>,
}

/// Options that have been checked.
pub struct Selection {
    /// One for each dimension, or none.
    pub names: Vec<String>,
    pub draw: Draw,
    pub dimensions: usize,
    pub dtype: Dtype,
    /// The CPU here has one thread, since callers share out the work.
    pub device: Device,
    first_dimension: usize,
    width: Width,
    directions: DirectionNumbers,
    scramble: (Scramble, u64, u64),
}

impl Options {
    pub fn needs_a_drawn_seed(&self) -> bool {
        self.scramble != Scramble::None && self.seed.is_none()
    }

    /// A part of a scrambled sequence fits the other parts only if they all have one seed.
    pub fn check_seed_of_part(&self, is_shard: bool) -> Result {
        let parts = [("shard", is_shard), ("offset", self.offset > 0)];
        match parts.into_iter().find(|part| part.1 && self.needs_a_drawn_seed()) {
            Some((option, _)) => Err(format!(
                "--{option} with a scramble needs --seed, or this part would draw its own, and not \
                 fit the others"
            )
            .into()),
            None => Ok(()),
        }
    }

    fn refuse_unused(&self) -> Result {
        use DistributionName::*;
        let (is_normal, is_scrambled) =
            (matches!(self.dist, Dist::Named(Normal | LogNormal)), self.scramble != Scramble::None);
        let (has_covariance, of_paths) =
            (self.paths.covariance.is_some(), self.paths.only_for_paths());
        for (option, is_given, is_used, needed) in [
            ("seed", self.seed.is_some(), is_scrambled, "--scramble shift, lms or owen"),
            ("replicate", self.replicate.is_some(), is_scrambled, "--scramble shift, lms or owen"),
            (
                "mean",
                !self.mean.is_empty(),
                is_normal,
                "--dist normal or log-normal, with no parentheses",
            ),
            (
                "stddev",
                self.stddev.is_some(),
                is_normal,
                "--dist normal or log-normal, with no parentheses",
            ),
            ("mean with several values", self.mean.len() > 1, has_covariance, "--covariance"),
            ("correlation", self.correlation.is_some(), !self.columns.is_empty(), "--column"),
            ("lambda", self.lambda.is_some(), self.dist == Dist::Named(Poisson), "--dist poisson"),
            ("stddev", self.stddev.is_some(), !has_covariance, "no --covariance"),
            (
                "covariance",
                has_covariance,
                matches!(self.dist, Dist::Named(Brownian | Normal)),
                "--dist brownian or normal",
            ),
            (
                of_paths.unwrap_or_default(),
                of_paths.is_some(),
                self.dist == Dist::Named(Brownian),
                "--dist brownian",
            ),
        ] {
            if is_given && !is_used {
                return Err(format!("--{option} needs {needed}").into());
            }
        }
        Ok(())
    }

    fn named_columns(&self) -> Result<Values> {
        let list = marginals::list(&self.columns)?;
        let draw = match &self.correlation {
            Some(file) => correlation::copula(file, &self.columns, &list, self.quiet)?.into(),
            None => list.into(),
        };
        Ok(Values { draw, names: self.columns.iter().map(|column| column.name.clone()).collect() })
    }

    fn values(&self, dimensions: Option<usize>, available: usize) -> Result<Values> {
        let unnamed = |draw| Ok(Values { draw, names: Vec::new() });
        let name = match &self.dist {
            _ if !self.columns.is_empty() => return self.named_columns(),
            Dist::Form(marginals) => return unnamed(marginals.clone().into()),
            Dist::Named(name) => name,
        };
        let means = if self.mean.is_empty() { &[0.0] } else { &self.mean[..] };
        let (mean, stddev) = (means[0], self.stddev.unwrap_or(1.0));
        unnamed(Draw::from(match name {
            DistributionName::Raw => Distribution::Raw,
            DistributionName::Uniform => Distribution::Uniform,
            DistributionName::UniformOpen => Distribution::UniformOpen,
            DistributionName::Normal => match self.paths.multivariate_normal(means, self.quiet)? {
                Some(normal) => return Ok(normal),
                None => Distribution::Normal { mean, stddev },
            },
            DistributionName::LogNormal => Distribution::LogNormal { mean, stddev },
            DistributionName::Poisson => Distribution::Poisson {
                lambda: self.lambda.ok_or("--dist poisson needs --lambda")?,
            },
            DistributionName::Brownian => {
                return self.paths.brownian(dimensions, available, self.quiet);
            }
        }))
    }

    fn check_range(&self, directions: &DirectionNumbers) -> Result {
        let check_at = |width| {
            let sobol = Sobol::builder(1).direction_numbers(directions).width(width).build()?;
            sobol.check_range(self.offset.into(), self.points)
        };
        check_at(self.bits).map_err(|error| match check_at(Width::Bits64) {
            Ok(()) => format!("{error}; use --bits 64").into(),
            Err(_) => error.into(),
        })
    }

    /// Checks everything, and on a GPU compiles the kernel for `layout`. With no `dimensions`, they are
    /// those of the draw's files, or else `usual_dimensions`.
    pub fn resolve(
        &self,
        dimensions: Option<usize>,
        usual_dimensions: Option<usize>,
        layout: quasirand::Layout,
    ) -> Result<Selection> {
        self.refuse_unused()?;
        let directions = self
            .directions
            .as_ref()
            .map_or(Ok(DirectionNumbers::default()), DirectionNumbers::from_file)?;
        let check_dimensions = |dimensions| {
            let builder = Sobol::builder(dimensions).first_dimension(self.first_dim);
            builder.direction_numbers(&directions).build().map(|_| dimensions)
        };
        // Before anything is sized by the dimensions.
        let expected = dimensions.or(usual_dimensions).map(check_dimensions).transpose()?;
        let Values { draw, names } =
            self.values(expected, directions.dimensions().saturating_sub(self.first_dim))?;
        let dimensions = dimensions.or(draw.dimensions()).or(expected);
        let dimensions = check_dimensions(dimensions.ok_or("give the dimensions with -d")?)?;
        self.check_range(&directions)?;
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        let sequence = Selection {
            names,
            dimensions,
            dtype: self.dtype.unwrap_or(draw.usual_dtype(self.bits)),
            draw,
            device: if self.device == "cpu" {
                Device::cpu_with_threads(NonZero::<usize>::MIN)
            } else {
                self.device.parse()?
            },
            first_dimension: self.first_dim,
            width: self.bits,
            directions,
            scramble: (self.scramble, seed, self.replicate.unwrap_or(0)),
        };
        let generator = sequence.generator(0..dimensions)?.with_layout(layout);
        generator
            .write_at(0, &sequence.draw, Target::none(sequence.dtype))
            .map_err(|error| marginals::naming_the_column(&self.columns, error))?;
        Ok(sequence)
    }
}

impl Selection {
    /// Whether each dimension's values are whole numbers.
    pub fn discrete_dimensions(&self) -> Vec<bool> {
        (0..self.dimensions).map(|dimension| self.draw.is_discrete(dimension)).collect()
    }

    /// Some of the dimensions, counted from the first that was asked for.
    pub fn part(&self, dimensions: Range<usize>) -> SobolBuilder {
        let (scramble, seed, replicate) = self.scramble;
        Sobol::builder(dimensions.len())
            .first_dimension(self.first_dimension + dimensions.start)
            .width(self.width)
            .direction_numbers(&self.directions)
            .scramble(scramble, seed, replicate)
    }

    pub fn generator(&self, dimensions: Range<usize>) -> Result<Generator> {
        Ok(Generator::new(&self.part(dimensions).build()?, &self.device)?)
    }
}
