//! One GPU context as the back end uses it: a runtime session, with our kernels.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use arc_swap::ArcSwapOption;

use super::{
    device_plan::{DevicePlan, PlanArrays},
    fill_kernel::FillKernel,
    hardware::Hardware,
    source::Kernel,
    staged::COPY_BYTES,
};
use crate::{
    combine::plan::Plan,
    error::Result,
    lock::lock,
    map::device_map::Lookup,
    math::normal::NODES,
    recipe::scramble::Scramble,
    runtime::{
        api::{Address, Handle},
        driver::Driver,
        memory::Allocation,
        platform::ContextId,
        session::Session,
        vendor::Vendor,
    },
    words::table::Table,
};

pub struct Card {
    pub session: Session,
    pub hardware: Hardware,
    /// Tables know their copies by this. A context that has been reset gets a new one.
    number: u64,
    nodes: OnceLock<Arc<Allocation>>,
    functions: Mutex<HashMap<Kernel, Handle>>,
    /// The next fill is usually the same, and finding it in the above would add a tenth to the
    /// time of a launch.
    last_fill: ArcSwapOption<((FillKernel, Option<Scramble>), Handle)>,
}

impl Card {
    /// A device in the context that the vendor's runtime uses.
    pub fn primary(vendor: Vendor, device: usize) -> Result<Arc<Self>> {
        Self::of(Driver::get(vendor)?, Session::primary_context(vendor, device)?)
    }

    /// The calling thread's context, or else the first device.
    pub fn current(vendor: Vendor) -> Result<Arc<Self>> {
        let driver = Driver::get(vendor)?;
        let Some(context) = driver.platform.current_context() else {
            return Self::primary(vendor, 0);
        };
        // After a reset the primary context stays current, but works only once retained anew.
        Self::of(driver, context).or_else(|failure| {
            let is_primary = driver.platform.primary_context(context.device) == Ok(context);
            if is_primary { Self::of(driver, context) } else { Err(failure) }
        })
    }

    pub fn of(driver: &'static Driver, context: ContextId) -> Result<Arc<Self>> {
        static CARDS: Mutex<Vec<Arc<Card>>> = Mutex::new(Vec::new());
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let mut cards = lock(&CARDS);
        let is_it = |card: &Arc<Self>| {
            card.session.driver.vendor == driver.vendor && card.session.id == context
        };
        if let Some(index) = cards.iter().position(is_it) {
            if cards[index].session.is_alive() {
                return Ok(cards[index].clone());
            }
            cards.swap_remove(index);
        }
        let session = Session::open(driver, context)?;
        let card = Self {
            hardware: Hardware::new(driver.vendor, &session.architecture),
            session,
            nodes: OnceLock::new(),
            functions: Mutex::default(),
            number: COUNT.fetch_add(1, Relaxed),
            last_fill: ArcSwapOption::empty(),
        };
        Ok(cards.push_mut(Arc::new(card)).clone())
    }

    /// The normal quantile's nodes, as a device view points to them. They are uploaded on first use.
    pub fn nodes(&self) -> Result<Address> {
        if let Some(nodes) = self.nodes.get() {
            return Ok(nodes.address());
        }
        let nodes = self.session.upload(bytemuck::bytes_of(&NODES))?;
        Ok(self.nodes.get_or_init(|| nodes).address())
    }

    /// The kernel's entry point, compiled and loaded on first use.
    pub fn function(&self, kernel: &Kernel) -> Result<Handle> {
        if let Some(&function) = lock(&self.functions).get(kernel) {
            return Ok(function);
        }
        let source = kernel.source();
        let function = self.session.build(&source)?;
        if let bytes @ 1.. = kernel.launch_bytes() {
            self.session.allow_shared_bytes(function, bytes)?;
        }
        if !source.reads_headers() {
            lock(&self.functions).insert(kernel.clone(), function);
        }
        Ok(function)
    }

    pub fn fill_function(
        &self,
        kernel: FillKernel,
        replicated: Option<Scramble>,
    ) -> Result<Handle> {
        if let Some(last) = &*self.last_fill.load()
            && last.0 == (kernel, replicated)
        {
            return Ok(last.1);
        }
        let function = self.function(&Kernel::Fill(kernel).replicated(replicated))?;
        self.last_fill.store(Some(Arc::new(((kernel, replicated), function))));
        Ok(function)
    }

    /// A copy on this card, which lives as long as the table.
    pub fn upload_lookup(&self, table: &Lookup) -> Result<Arc<Allocation>> {
        table.copies.get_or_make(self.number, || {
            let mut bytes = bytemuck::cast_slice(&table.words).to_vec();
            bytes.resize(bytes.len().next_multiple_of(COPY_BYTES), 0);
            self.session.upload(&bytes)
        })
    }

    /// Likewise, for a plan as the kernel `function` reads it from that dimension on.
    pub fn upload_plan(
        &self,
        plan: &Plan,
        function: Handle,
        first_dimension: usize,
        lay_out: impl FnOnce() -> PlanArrays,
    ) -> Result<DevicePlan> {
        plan.copies.get_or_make((self.number, function, first_dimension), || {
            DevicePlan::new(&self.session, lay_out())
        })
    }

    /// Likewise, for a sequence's table.
    pub fn upload_table(&self, table: &Table) -> Result<Arc<Allocation>> {
        table
            .copies
            .get_or_make(self.number, || self.session.upload(bytemuck::cast_slice(&table.rows())))
    }
}
