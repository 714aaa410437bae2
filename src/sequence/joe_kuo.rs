//! Joe and Kuo's text format, and the recurrence that expands a row into direction vectors.
//! build.rs runs this file too, so it uses nothing else of the crate.

/// The most dimensions that a table may define.
pub const MAX_DIMENSIONS: usize = 100_000;

/// A dimension's record: little-endian `u32`s for the degree, the polynomial's inner
/// coefficients and the 32 vectors of Sobol32.
pub const RECORD_BYTES: usize = 4 * 34;

/// Parses rows of `d s a m_1 .. m_s` into one record a dimension, the implied first included.
pub fn parse(text: &str) -> Result<Vec<u8>, String> {
    let mut records = Vec::new();
    push_record(&mut records, 0, &[]);
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (line, number) in lines.zip(1..) {
        let content = line.split('#').next().unwrap_or_default();
        let fields = content.split(is_separator).filter(|field| !field.is_empty());
        let dimensions = records.len() / RECORD_BYTES;
        let is_title = dimensions == 1 && fields.clone().take(3).filter_map(integer).count() < 3;
        if is_title || fields.clone().next().is_none() {
            continue;
        }
        parse_row(fields, dimensions + 1, &mut records)
            .map_err(|cause| format!("line {number}: {cause}"))?;
    }
    if records.len() == RECORD_BYTES {
        return Err("no rows of the form `d s a m_1 .. m_s` were found".into());
    }
    Ok(records)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '|' | '"' | '\u{feff}')
}

/// Data frames write the integers of ragged columns as `3.0`.
fn integer(field: &str) -> Option<u64> {
    field.strip_suffix(".0").unwrap_or(field).parse().ok()
}

fn parse_row<'a>(
    fields: impl Iterator<Item = &'a str>,
    expected: usize,
    records: &mut Vec<u8>,
) -> Result<(), String> {
    if expected > MAX_DIMENSIONS {
        return Err(format!("a table may define at most {MAX_DIMENSIONS} dimensions"));
    }
    let numbers: Vec<u64> = fields
        .map(|field| integer(field).ok_or_else(|| format!("`{field:.40}` is not a whole number")))
        .collect::<Result<_, _>>()?;
    let &[d, s, a, ref initial @ ..] = numbers.as_slice() else {
        return Err("a row needs the columns `d s a m_1 .. m_s`".into());
    };
    if d != expected as u64 {
        return Err(format!("d is {d}, but {expected} comes next (rows count up from d = 2)"));
    }
    if !(1..=32).contains(&s) {
        return Err(format!("the degree s is {s}, but must be 1 to 32"));
    }
    if a >> (s - 1) != 0 {
        return Err(format!("a is {a}, but must be below 2^{} for degree {s}", s - 1));
    }
    if initial.len() as u64 != s {
        return Err(format!("degree {s} needs {s} values of m, but there are {}", initial.len()));
    }
    for (&m, i) in initial.iter().zip(1..) {
        if m % 2 == 0 {
            return Err(format!("m_{i} is {m}, but must be odd"));
        }
        if m >> i != 0 {
            return Err(format!("m_{i} is {m}, but must be below 2^{i}"));
        }
    }
    push_record(records, a as u32, initial);
    Ok(())
}

fn push_record(records: &mut Vec<u8>, coefficients: u32, initial: &[u64]) {
    let mut vectors = [0; 32];
    for (k, m) in initial.iter().enumerate() {
        vectors[k] = m << (63 - k);
    }
    extend(&mut vectors, initial.len(), initial.len(), coefficients);
    let words = [initial.len() as u32, coefficients].into_iter();
    records.extend(words.chain(vectors.map(|v| (v >> 32) as u32)).flat_map(u32::to_le_bytes));
}

/// Fills 32 or 64 `vectors`, aligned to the top of a `u64`, from a record.
pub fn expand(record: &[u8; RECORD_BYTES], vectors: &mut [u64]) {
    let word = |index: usize| u32::from_le_bytes(record.as_chunks().0[index]);
    for (k, vector) in vectors[..32].iter_mut().enumerate() {
        *vector = u64::from(word(2 + k)) << 32;
    }
    extend(vectors, 32, word(0) as usize, word(1));
}

/// Sobol's recurrence, for the vectors from `known` on. Degree 0 is van der Corput's sequence.
fn extend(vectors: &mut [u64], known: usize, degree: usize, coefficients: u32) {
    for k in known..vectors.len() {
        if degree == 0 {
            vectors[k] = 1 << (63 - k);
            continue;
        }
        let oldest = vectors[k - degree];
        let mut vector = oldest ^ (oldest >> degree);
        for (bit, earlier) in vectors[k + 1 - degree..k].iter().enumerate() {
            vector ^= earlier * u64::from(coefficients >> bit & 1);
        }
        vectors[k] = vector;
    }
}
