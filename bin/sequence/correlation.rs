//! `--correlation`: a Gaussian copula of the columns.

use std::path::Path;

use quasirand::{Copula, Marginals, MultivariateNormal, excerpt};

use super::marginals::Column;
use crate::{
    Result,
    files::{
        covariance::{self, Square},
        in_file,
    },
    note,
};

pub fn copula(
    file: &Path,
    columns: &[Column],
    marginals: &Marginals,
    is_quiet: bool,
) -> Result<Copula> {
    let (square, size, most) =
        (covariance::read(file)?, columns.len(), MultivariateNormal::MAX_VARIABLES);
    if size > most {
        return Err(format!("--correlation takes at most {most} columns, not {size}").into());
    }
    let places = places(&square, columns).map_err(|cause| in_file(file, cause))?;
    // This way an error counts the file's own rows.
    Copula::new(&"uniform".parse()?, &square.rows)
        .map_err(|error| in_file(file, square.explain(&error)))?;

    let mut matrix =
        Vec::from_iter((0..size).map(|i| Vec::from_iter((0..size).map(|j| f64::from(i == j)))));
    for (row, &i) in square.rows.iter().zip(&places) {
        for (&entry, &j) in row.iter().zip(&places) {
            matrix[i][j] = entry;
        }
    }
    if !is_quiet {
        let by = if square.names.is_some() { "by name" } else { "in their order" };
        note(in_file(file, format!("correlates {} of the {size} columns, {by}", places.len())));
    }
    Ok(Copula::new(marginals, &matrix)?)
}

/// The column that each of the file's rows stands for.
fn places(square: &Square, columns: &[Column]) -> std::result::Result<Vec<usize>, String> {
    let (rows, size) = (square.rows.len(), columns.len());
    let is_column = |name: &&String| columns.iter().any(|column| column.name.trim() == *name);
    let Some(names) = &square.names else {
        if let Some(line) =
            square.above.iter().position(|words| words.iter().filter(is_column).count() > 1)
        {
            return Err(format!(
                "line {}: it names columns, but is a comment or lacks a name for some row",
                line + 1
            ));
        }
        let refusal = || {
            format!(
                "it has {rows} rows and no names, for {size} columns; name its rows, or give one for each column"
            )
        };
        return (rows == size).then(|| (0..size).collect()).ok_or_else(refusal);
    };
    let labels = square.labels.iter().flatten();
    if let Some((label, name)) =
        labels.zip(names).find(|(label, name)| label != name && is_column(label))
    {
        return Err(format!(
            "a row is called {}, where its column is {}",
            excerpt(label),
            excerpt(name)
        ));
    }
    let mut places = Vec::new();
    for name in names {
        let place = columns.iter().position(|column| column.name.trim() == name);
        let place = place.ok_or_else(|| format!("no --column is called {}", excerpt(name)))?;
        if places.contains(&place) {
            return Err(format!("it names {} twice", excerpt(name)));
        }
        places.push(place);
    }
    Ok(places)
}
