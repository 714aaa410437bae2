//! Links the library under its vendor's names.

#[path = "../link.rs"]
mod link;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    link::as_vendor("librocrand.so.1", "ROCRAND_1")
}
