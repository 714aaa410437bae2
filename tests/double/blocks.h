// Runs a kernel's grid on the calling thread.
#pragma once

constexpr unsigned MAX_THREADS = 1024;

struct Index { unsigned x, y, z; };
struct Thread { Index thread, block, block_size, grid_size; void (*barrier)(); void* launch_memory; };
struct Kernel { Thread* thread; unsigned (*argument_size)(); void (*call)(const void*); unsigned most_shared = 48 << 10; };

void run_grid(const Kernel* kernel, Index grid, unsigned threads, unsigned shared, const void* argument);
