//! A small cache that forgets what was used least lately.

use std::sync::Mutex;

use crate::lock;

const MAX_ENTRIES: usize = 64;
const MAX_BYTES: usize = 24 << 20;

/// Keeps the newest entry whatever its size.
pub struct Recent<K, V> {
    oldest_first: Vec<(K, V, usize)>,
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub const fn new() -> Self {
        Self { oldest_first: Vec::new() }
    }

    /// `make` gives a value and its bytes. It runs without the lock, as it may take long.
    pub fn get_or_make<E>(
        cache: &Mutex<Self>,
        key: K,
        make: impl FnOnce() -> Result<(V, usize), E>,
    ) -> Result<V, E> {
        if let Some(value) = lock(cache).get(&key) {
            return Ok(value);
        }
        let (value, bytes) = make()?;
        lock(cache).insert(key, value.clone(), bytes);
        Ok(value)
    }

    fn get(&mut self, key: &K) -> Option<V> {
        let found = self.oldest_first.iter().rposition(|entry| entry.0 == *key)?;
        self.oldest_first[found..].rotate_left(1);
        self.oldest_first.last().map(|entry| entry.1.clone())
    }

    fn insert(&mut self, key: K, value: V, bytes: usize) {
        let entries = &mut self.oldest_first;
        while !entries.is_empty()
            && (entries.len() >= MAX_ENTRIES
                || entries.iter().map(|entry| entry.2).sum::<usize>() + bytes > MAX_BYTES)
        {
            entries.remove(0);
        }
        entries.push((key, value, bytes));
    }
}

impl<K: PartialEq, V: Clone> Default for Recent<K, V> {
    fn default() -> Self {
        Self::new()
    }
}
