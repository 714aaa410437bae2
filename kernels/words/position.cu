// Moves a sequence's position, once that lives in device memory. One thread runs it.
//
// A graph holds this kernel and then a fill, whose offset is the ticket. So each replay takes its
// own points. The host moves the position through the same kernel, and reads its ticket back.
//
// These structs mirror src/backend/gpu/position.rs.
typedef unsigned long long u64;

// Sobol64's position reaches 2^64.
struct Wide {
    u64 low, high;
};

struct Position {
    Wide index;
    unsigned lock, has_overrun;
};

struct Ticket {
    u64 low;
    unsigned is_refused, had_overrun;
    u64 high;
};

// What becomes of the mark that a refused replay leaves.
enum Mark { KEEP, LEAVE, REPORT, CLEAR };

// If the position is from `least` to `most`, it moves by `amount`, or else to it.
struct Job {
    Position* position;
    Ticket* ticket;
    Wide least, most, amount;
    unsigned is_relative, mark;
};

__device__ inline bool is_below(Wide a, Wide b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

extern "C" __global__ void run(const Job job) {
    // Graphs on two streams may share a sequence.
    while (atomicExch(&job.position->lock, 1u)) {
    }
    __threadfence();
    volatile Position& position = *job.position;
    const Wide start = {position.index.low, position.index.high};
    const bool reports = job.mark == REPORT && position.has_overrun;
    const bool is_refused = reports || is_below(start, job.least) || is_below(job.most, start);
    *job.ticket = {start.low, is_refused, reports, start.high};
    if (!is_refused) {
        const Wide from = job.is_relative ? start : Wide{0, 0};
        position.index.low = from.low + job.amount.low;
        position.index.high = from.high + job.amount.high + (from.low + job.amount.low < from.low);
    }
    if (job.mark == LEAVE && is_refused) position.has_overrun = 1;
    if (job.mark == REPORT || job.mark == CLEAR) position.has_overrun = 0;
    __threadfence();
    atomicExch(&job.position->lock, 0u);
}
