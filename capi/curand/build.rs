//! Links the library under its vendor's names.

#[path = "../link.rs"]
mod link;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    link::as_vendor("libcurand.so.10", "libcurand.so.10")
}
