//! The library's one cache, for callers who make the same sequence or draw again. It is bounded in
//! bytes, and forgets what was used least lately.
//!
//! It takes no lock. A forked child has only the thread that forked, so it would wait for ever
//! for a lock that another thread held at that moment.

use std::{
    any::{Any, TypeId},
    hash::{Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use arc_swap::ArcSwapOption;
use twox_hash::XxHash3_128;

/// The most that all entries but the largest take. So a large one is not lost to a few small ones.
const MAX_BYTES: usize = 64 << 20;
/// What an entry counts as at least, for its own memory and for a copy on a GPU.
const LEAST_BYTES: usize = 8 << 10;

/// A change replaces a whole shelf, so there are enough of them for each to be short.
static SHELVES: [ArcSwapOption<Vec<Arc<Entry>>>; 256] = [const { ArcSwapOption::const_empty() }; _];
/// Counts the uses of all entries.
static CLOCK: AtomicU64 = AtomicU64::new(0);
/// The bytes that have been added since the cache was last trimmed.
static ADDED: AtomicUsize = AtomicUsize::new(0);

/// A hash that is long enough to stand for what it was made from.
pub type Key = u128;

struct Entry {
    key: Key,
    value: Box<dyn Any + Send + Sync>,
    bytes: usize,
    last_use: AtomicU64,
}

pub fn key(value: impl Hash) -> Key {
    let mut digest = Digest(Vec::with_capacity(128));
    value.hash(&mut digest);
    XxHash3_128::oneshot(&digest.0)
}

/// Floats as they can be hashed.
pub fn bits(reals: &[f64]) -> &[u64] {
    bytemuck::cast_slice(reals)
}

/// Gathers bytes, of which a long run is hashed at once and not copied.
struct Digest(Vec<u8>);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        match bytes.len() {
            ..256 => self.0.extend_from_slice(bytes),
            _ => self.0.extend(XxHash3_128::oneshot(bytes).to_le_bytes()),
        }
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.0) as u64
    }
}

/// The value of this type that `name` names. `make` gives it and its bytes. Threads that ask at the
/// same time may each make one.
#[doc(hidden)]
pub fn cached<V: Any + Clone + Send + Sync, E>(
    name: impl Hash,
    make: impl FnOnce() -> Result<(V, usize), E>,
) -> Result<V, E> {
    let key = key((TypeId::of::<V>(), name));
    let shelf = &SHELVES[key as usize % SHELVES.len()];
    if let Some(entries) = &*shelf.load()
        && let Some(entry) = entries.iter().find(|entry| entry.key == key)
        && let Some(value) = entry.value.downcast_ref::<V>()
    {
        entry.last_use.store(CLOCK.fetch_add(1, Relaxed), Relaxed);
        return Ok(value.clone());
    }
    let (value, bytes) = make()?;
    let (bytes, last_use) = (bytes.max(LEAST_BYTES), CLOCK.fetch_add(1, Relaxed).into());
    let entry = Arc::new(Entry { key, value: Box::new(value.clone()), bytes, last_use });
    replace(shelf, |entries| entries.push(entry.clone()));
    // Trimming visits every entry, so it leaves room for many more before the next time.
    if ADDED.fetch_add(bytes, Relaxed) + bytes > MAX_BYTES / 8 {
        ADDED.store(0, Relaxed);
        trim(MAX_BYTES - MAX_BYTES / 8);
    }
    Ok(value)
}

fn replace(shelf: &ArcSwapOption<Vec<Arc<Entry>>>, change: impl Fn(&mut Vec<Arc<Entry>>)) {
    shelf.rcu(|entries| {
        let mut entries = entries.as_deref().cloned().unwrap_or_default();
        change(&mut entries);
        Some(Arc::new(entries))
    });
}

fn trim(room: usize) {
    let mut uses = Vec::new();
    for entries in SHELVES.iter().filter_map(ArcSwapOption::load_full) {
        uses.extend(entries.iter().map(|entry| (entry.last_use.load(Relaxed), entry.bytes)));
    }
    uses.sort_unstable_by(|a, b| b.cmp(a));
    let (mut total, mut largest) = (0, 0);
    let first_without_room = uses.into_iter().find(|&(_, bytes)| {
        (total, largest) = (total + bytes, bytes.max(largest));
        total - largest > room
    });
    if let Some((too_old, _)) = first_without_room {
        for shelf in &SHELVES {
            replace(shelf, |entries| {
                entries.retain(|entry| entry.last_use.load(Relaxed) > too_old)
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::cache::*;

    #[test]
    fn it_keeps_what_is_in_use_and_the_largest() {
        let is_kept = |name: u32, bytes| {
            let mut is_kept = true;
            _ = cached(name, || Ok::<_, ()>((std::mem::take(&mut is_kept), bytes)));
            is_kept
        };
        assert!(!is_kept(0, 10 * MAX_BYTES) && !is_kept(1, 1));
        for name in 2..200 {
            assert!(!is_kept(name, MAX_BYTES / 64) && is_kept(0, 0) && is_kept(1, 0));
        }
        assert!(is_kept(199, 0) && !is_kept(100, 0));
    }
}
