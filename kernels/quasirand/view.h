/* A sequence as a kernel takes it. Plain C. */
#ifndef QUASIRAND_VIEW_H
#define QUASIRAND_VIEW_H

/* Get one from a generator and pass it to a kernel by value. Only `dimensions` and `bits` are
   yours to read. Its size and alignment do not change between releases. */
typedef struct quasirand_view {
    const unsigned int *table;
    const void *nodes;
    unsigned int dimensions;
    unsigned int bits;
    unsigned int owen;
    unsigned int reserved;
} quasirand_view;

#endif
