//! A sequence's position in device memory, where a graph's replays can move it.

use std::sync::{Arc, Mutex};

use bytemuck::Zeroable;

use super::{
    arguments::{PositionJob, PositionState, Ticket},
    card::Card,
    source::Kernel,
};
use crate::{
    backend::interface::Numbers,
    error::{Error, ErrorKind, Result},
    lock::lock,
    runtime::{
        api::{Handle, Stream},
        memory::Allocation,
        session::{Grid, Launch},
    },
};

/// See kernels/words/position.cu.
#[derive(Clone, Copy)]
enum Mark {
    Keep,
    Leave,
    Report,
    Clear,
}

/// If the position is from `least` to `most`, it moves by `amount`, or else to it.
#[derive(Clone, Copy)]
struct Move {
    least: u128,
    most: u128,
    amount: u128,
    is_relative: bool,
    mark: Mark,
}

impl Move {
    const fn by(amount: u128, most: u128, mark: Mark) -> Self {
        Self { least: 0, most, amount, is_relative: true, mark }
    }
}

#[doc(hidden)]
pub struct DevicePosition {
    pub(crate) card: Arc<Card>,
    state: Arc<Allocation>,
    /// The host's ticket, and an event after each captured move. Graphs hold those for good.
    host: Mutex<(Arc<Allocation>, Vec<Option<Handle>>)>,
}

impl DevicePosition {
    pub(crate) fn new(card: &Arc<Card>, index: u128) -> Result<Self> {
        let state = PositionState { index: halves(index), ..Zeroable::zeroed() };
        Ok(Self {
            card: card.clone(),
            state: card.session.upload(bytemuck::bytes_of(&state))?,
            host: Mutex::new((card.session.allocate(size_of::<Ticket>())?, Vec::new())),
        })
    }

    /// Captures the taking of `points` on `stream`, if they start at `last_start` or before. Gives where a
    /// fill after it finds its offset.
    pub(crate) fn capture(&self, stream: Stream, points: u64, last_start: u64) -> Result<Numbers> {
        let session = &self.card.session;
        let (_current, ticket) = (session.enter()?, session.allocate(size_of::<Ticket>())?);
        self.launch(Move::by(points.into(), last_start.into(), Mark::Leave), &ticket, stream)?;
        let event = session.capture_event(stream)?;
        lock(&self.host).1.push(event);
        // The third word is the refusal.
        Ok(Numbers { address: ticket.address(), words_each: 3, is_signed: false })
    }

    /// Moves on by `points` if the position is at most `last_start`, and gives it as it was. It is an error, once,
    /// if a replay has been refused.
    pub fn take(&self, points: u128, last_start: u128) -> Result<u128> {
        self.change(Move::by(points, last_start, Mark::Report))
    }

    /// The position, with any refusal kept for the next to take.
    pub fn peek(&self) -> Result<u128> {
        self.change(Move::by(0, u128::MAX, Mark::Keep))
    }

    pub fn seek(&self, index: u128) -> Result<()> {
        self.change(Move { is_relative: false, ..Move::by(index, u128::MAX, Mark::Clear) })
            .map(drop)
    }

    /// Goes back to `start`, unless the position has moved on from `end`.
    pub fn give_back(&self, start: u128, end: u128) -> Result<()> {
        self.change(Move {
            least: end,
            most: end,
            amount: start,
            is_relative: false,
            mark: Mark::Keep,
        })
        .map(drop)
    }

    /// Makes a move after those of the replays that have been launched.
    fn change(&self, change: Move) -> Result<u128> {
        let session = &self.card.session;
        let _current = session.enter()?.relaxed()?;
        let events = lock(&self.host).1.clone();
        events.into_iter().try_for_each(|event| session.wait_for_replays(event))?;
        let (host, mut ticket) = (lock(&self.host), Ticket::zeroed());
        self.launch(change, &host.0, session.stream)?;
        // SAFETY: the allocation holds a ticket.
        unsafe { session.download(host.0.address(), bytemuck::bytes_of_mut(&mut ticket))? };
        if ticket.had_overrun != 0 {
            let message = "a replay of a graph would have passed the end of the sequence, so its draw \
                           wrote NaN, or set all bits; seek back, or use 64 bits";
            return Err(Error::new(ErrorKind::PastEnd, message));
        }
        Ok(u128::from(ticket.high) << 64 | u128::from(ticket.low))
    }

    fn launch(&self, change: Move, ticket: &Arc<Allocation>, stream: Stream) -> Result<()> {
        let function = self.card.function(&Kernel::Position)?;
        let grid = Grid { blocks: [1, 1], threads: 1, shared_bytes: 0 };
        let job = |_| PositionJob {
            position: self.state.address(),
            ticket: ticket.address(),
            least: halves(change.least),
            most: halves(change.most),
            amount: halves(change.amount),
            is_relative: change.is_relative.into(),
            mark: change.mark as u32,
        };
        let launch = Launch {
            function,
            grid,
            stream,
            tables: &[&self.state, ticket],
            is_held_by_caller: false,
        };
        // SAFETY: the launch holds both allocations, which have the kernel's types.
        unsafe { self.card.session.launch(&launch, job) }
    }
}

fn halves(index: u128) -> [u64; 2] {
    [index as u64, (index >> 64) as u64]
}
