//! Expands Joe and Kuo's text into the Sobol32 table, and gives Rust the kernels' constants.

#[path = "src/recipe/directions/record.rs"]
#[allow(dead_code, reason = "the library uses the rest")]
mod record;

use std::{env, error::Error, fs, path::PathBuf};

use record::Polynomial;

const DIRECTIONS: &str = "sobol_tables/new-joe-kuo-6.21201";
const CONSTANTS: &str = "kernels/quasirand/constants.h";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed={DIRECTIONS}");
    println!("cargo:rerun-if-changed={CONSTANTS}");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let mut records = vec![record::first()];
    // After the columns' names, each line is `d s a m_1 .. m_s`.
    for line in fs::read_to_string(DIRECTIONS)?.lines().skip(1) {
        let row: Vec<u128> = line.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let polynomial = Polynomial { degree: row[1] as usize, coefficients: row[2] as u32 };
        records.push(record::new(polynomial, &row[3..])?);
    }
    fs::write(out.join("sobol32.bin"), records.as_flattened())?;

    let header = fs::read_to_string(CONSTANTS)?.replace("\\\n", "");
    let constants: String = header.lines().filter_map(rust_constant).collect();
    fs::write(out.join("constants.rs"), constants)?;
    Ok(())
}

fn rust_constant(line: &str) -> Option<String> {
    let (name, value) = line.strip_prefix("#define QUASIRAND_")?.split_once(' ')?;
    Some(match value.split(',').count() {
        1 if value.starts_with("0x") => format!("pub const {name}: u32 = {value};\n"),
        1 if value.contains('.') => format!("pub const {name}: f64 = {value};\n"),
        1 => format!("pub const {name}: usize = {value};\n"),
        count => format!("pub const {name}: [f64; {count}] = [{value}];\n"),
    })
}
