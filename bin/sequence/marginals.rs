//! `--dist` as a text form, and `--column`.

use std::ffi::OsStr;

use clap::{
    ValueEnum,
    builder::{PossibleValue, StringValueParser, TypedValueParser},
};
use quasirand::{Marginals, excerpt};

/// A bare name, whose parameters are options of their own, or a text form.
#[derive(Clone, PartialEq)]
pub enum Dist<Name> {
    Named(Name),
    Form(Marginals),
}

/// Takes either, and offers the names to the help and to completions.
#[derive(Clone)]
pub struct DistParser<Name: 'static>(pub &'static [Name]);

impl<Name: ValueEnum + Send + Sync> TypedValueParser for DistParser<Name> {
    type Value = Dist<Name>;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let parse = |text: String| {
            Name::from_str(&text, false).map(Dist::Named).or_else(|_| text.parse().map(Dist::Form))
        };
        StringValueParser::new().try_map(parse).parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().filter_map(Name::to_possible_value)))
    }
}

/// A dimension with a name.
#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub distribution: Marginals,
}

/// A name may hold `=` and parentheses, so the form starts at the last `=` before its own.
pub fn parse_column(text: &str) -> Result<Column, String> {
    let numbers = text.rfind('(').filter(|_| text.trim_end().ends_with(')'));
    let equals = text[..numbers.unwrap_or(text.len())].rfind('=').filter(|&at| at > 0);
    let equals = equals.ok_or("write it as NAME=FORM, such as load='uniform(10,20)'")?;
    let (name, form) = (&text[..equals], &text[equals + 1..]);
    let distribution: Marginals = form.parse().map_err(|error| format!("{error}"))?;
    if distribution.dimensions().is_some() {
        return Err("a column has one distribution, not a list".into());
    }
    if form.trim().starts_with("raw") {
        return Err("raw words cannot be a column".into());
    }
    Ok(Column { name: name.into(), distribution })
}

/// The distributions of `columns`, of which there are some.
pub fn list(columns: &[Column]) -> crate::Result<Marginals> {
    let mut names = std::collections::HashSet::new();
    if let Some(column) = columns.iter().find(|column| !names.insert(&column.name)) {
        return Err(format!("two columns are called {}", excerpt(&column.name)).into());
    }
    Ok(Marginals::list(columns.iter().map(|column| column.distribution.clone()))?)
}

/// An error about one dimension of the columns' list, with that column's name in its place.
pub fn naming_the_column(columns: &[Column], error: quasirand::Error) -> String {
    let message = error.to_string();
    let named = || {
        let (dimension, cause) = message.strip_prefix("dimension ")?.split_once(": ")?;
        let column = columns.get(dimension.parse::<usize>().ok()?)?;
        Some(format!("column {}: {cause}", excerpt(&column.name)))
    };
    named().unwrap_or(message)
}
