/* A sequence as a kernel takes it. Plain C. */
#ifndef QUASIRAND_VIEW_H
#define QUASIRAND_VIEW_H

/* A kernel built from an older header must work with a newer library's view. So the struct never
   changes, and the tables behind it only gain entries at their ends. `reserved` holds the
   library's version of this number, or 0 from its first release, for a header to check before
   it reads such entries. */
#define QUASIRAND_VIEW_VERSION 1

/* Get one from a generator and pass it to a kernel by value. Only `dimensions` and `bits` are
   yours to read. */
typedef struct quasirand_view {
    const unsigned int* table;
    const void* nodes;
    unsigned int dimensions;
    unsigned int bits;
    unsigned int owen;
    unsigned int reserved;
} quasirand_view;

#endif
