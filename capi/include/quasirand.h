/* quasirand's extensions. `generator` is a Sobol rocrand_generator or curandGenerator_t from
   quasirand's libraries, and a result is that library's status. */
#ifndef QUASIRAND_H
#define QUASIRAND_H

#include <stddef.h>

#include "quasirand/view.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    QUASIRAND_SCRAMBLE_NONE,
    QUASIRAND_SCRAMBLE_SHIFT,
    QUASIRAND_SCRAMBLE_LMS,
    QUASIRAND_SCRAMBLE_OWEN
};
enum { QUASIRAND_DIMENSION_MAJOR, QUASIRAND_POINT_MAJOR };
enum { QUASIRAND_BRIDGE, QUASIRAND_STEPS, QUASIRAND_PCA };
enum {
    QUASIRAND_U8,
    QUASIRAND_U16,
    QUASIRAND_U32,
    QUASIRAND_U64,
    QUASIRAND_I8,
    QUASIRAND_I16,
    QUASIRAND_I32,
    QUASIRAND_I64,
    QUASIRAND_F16,
    QUASIRAND_BF16,
    QUASIRAND_F32,
    QUASIRAND_F64
};

/* Writes `n` values of `type` and moves on, as the vendor's generate functions do. `distribution`
   is a text form such as "gamma(2.5, 1)", or a list with one for each dimension, such as
   "[uniform(10, 20), integers(1, 5)]". */
int quasirand_generate(void* generator, void* out, size_t n, int type, const char* distribution);

/* Replaces the generator's scramble, the vendor's fixed one too, and restarts at its offset. */
int quasirand_set_scramble(void* generator, int kind, unsigned long long seed,
                           unsigned long long replicate);

/* As the vendor's call, but for up to 2^20 dimensions. The vendor's fixed scramble ends at 20,000,
   so replace it first. */
int quasirand_set_dimensions(void* generator, unsigned int dimensions);

/* Sets the order of values in later calls. It does not restart. */
int quasirand_set_layout(void* generator, int layout);

/* Bounds the threads of a host generator's large fills; 0 allows every core. The default is the
   variable QUASIRAND_THREADS, or else 0. It changes no value, and does not restart. */
int quasirand_set_threads(void* generator, unsigned int threads);

/* Chooses Brownian paths at `steps` rising times, and sets the dimensions to steps * factors.
   `covariance` is factors * factors values for each unit of time, or NULL for independent factors.
   If `increments` is not 0, each value is the change since the one before. The arrays are in host
   memory, and are copied. It does not restart. */
int quasirand_set_brownian(void* generator, const double* times, unsigned int steps,
                           const double* covariance, unsigned int factors, int construction,
                           int increments);

/* Likewise chooses correlated normals, and sets the dimensions to `size`. */
int quasirand_set_multivariate_normal(void* generator, const double* mean, const double* covariance,
                                      unsigned int size);

/* Likewise chooses a Gaussian copula. `marginals` is a list of `size` text forms, or one for all.
   `correlation` is the normals' matrix, of size * size values. */
int quasirand_set_copula(void* generator, const char* marginals, const double* correlation,
                         unsigned int size);

/* Write n values of whichever of those three was last chosen, as the vendors' functions write
   normals. A point is each factor's path in turn. */
int quasirand_generate_correlated(void* generator, float* out, size_t n);
int quasirand_generate_correlated_double(void* generator, double* out, size_t n);

/* A device generator's sequence, for kernels that include quasirand_kernel.h. It is valid until
   the generator is destroyed, or its dimensions, scramble or context change. */
int quasirand_get_view(void* generator, quasirand_view* view);

/* The calling thread's last failure in words, or "". It is valid until that thread's next one. */
const char* quasirand_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
