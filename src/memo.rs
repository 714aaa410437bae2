//! What has been derived from a value, and lives as long as that: a draw's map in each type, or a
//! table's copy on each GPU. Like the cache, it takes no lock.

use std::{
    any::Any,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
};

use arc_swap::ArcSwapOption;

use crate::error::Result;

#[derive(Default)]
pub struct Memo(ArcSwapOption<Vec<Arc<dyn Any + Send + Sync>>>);

impl Memo {
    /// Threads that ask at the same time may each make one.
    pub fn get_or_make<K, V>(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V>
    where
        K: Any + PartialEq + Send + Sync,
        V: Any + Clone + Send + Sync,
    {
        if let Some(entries) = &*self.0.load() {
            let mut pairs = entries.iter().filter_map(|entry| entry.downcast_ref::<(K, V)>());
            if let Some((_, value)) = pairs.find(|pair| pair.0 == key) {
                return Ok(value.clone());
            }
        }
        let value = make()?;
        let entry: Arc<dyn Any + Send + Sync> = Arc::new((key, value.clone()));
        self.0.rcu(|entries| {
            let earlier = entries.iter().flat_map(|entries| entries.iter());
            Some(Arc::new(earlier.chain([&entry]).cloned().collect()))
        });
        Ok(value)
    }
}

/// A copy is about to be changed, so nothing that was derived holds for it.
impl Clone for Memo {
    fn clone(&self) -> Self {
        Self::default()
    }
}

// An entry is added whole or not at all.
impl UnwindSafe for Memo {}
impl RefUnwindSafe for Memo {}
