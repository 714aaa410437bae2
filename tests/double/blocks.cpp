// A block's threads are fibres, and each runs until its next barrier. Every other block takes
// them in reverse, so that a missing barrier gives wrong values in one order or the other.
#include "blocks.h"

#include <ucontext.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace {

constexpr int STACK_BYTES = 64 << 10;
char stacks[MAX_THREADS][STACK_BYTES];
bool finished[MAX_THREADS];
const Kernel* running;
const void* running_argument;

// Where a fibre stopped. Unlike swapcontext, GCC's own jumps make no system call.
struct Place { void* registers[5]; } scheduler, fibres[MAX_THREADS];

[[gnu::noipa]] void jump(Place& to) { __builtin_longjmp(to.registers, 1); }

[[gnu::noipa]] void switch_fibres(Place& from, Place& to) {
    if (!__builtin_setjmp(from.registers)) jump(to);
}

void barrier() { switch_fibres(fibres[running->thread->thread.x], scheduler); }

// It runs one thread of every block.
void fibre() {
    for (;;) {
        running->call(running_argument);
        finished[running->thread->thread.x] = true;
        barrier();
    }
}

[[gnu::noipa]] void start(unsigned t) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[t], 0, STACK_BYTES};
    makecontext(&context, fibre, 0);
    if (!__builtin_setjmp(scheduler.registers)) setcontext(&context);
}

void run_block(unsigned threads, bool backwards) {
    static bool started[MAX_THREADS];
    std::fill_n(finished, threads, false);
    for (unsigned done = 0; done < threads;) {
        for (unsigned k = 0; k < threads; k++) {
            const unsigned t = running->thread->thread.x = backwards ? threads - 1 - k : k;
            if (std::exchange(started[t], true)) switch_fibres(scheduler, fibres[t]);
            else start(t);
            done += finished[t];
        }
        if (done != 0 && done != threads) abort(); // a barrier that only some threads reach
    }
}

} // namespace

void run_grid(const Kernel* kernel, Index grid, unsigned threads, unsigned shared, const void* argument) {
    std::vector<char> memory(shared, -1);
    running = kernel, running_argument = argument;
    for (unsigned y = 0; y < grid.y * grid.z; y++)
        for (unsigned x = 0; x < grid.x; x++) {
            *kernel->thread = {{0, 0, 0}, {x, y % grid.y, y / grid.y}, {threads, 1, 1}, grid, barrier, memory.data()};
            run_block(threads, (x + y) % 2);
        }
}
