/* rocRAND's host API, as quasirand provides it. docs/rocrand.md lists the differences.
   It needs no GPU toolkit. The guards are AMD's, so that its device headers can follow. */
#ifndef ROCRAND_H_
#define ROCRAND_H_

#include <stddef.h>

#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_HCC__)
#include <hip/hip_runtime.h>
#ifdef __cplusplus
#include <hip/hip_fp16.h>
#define QUASIRAND_HAS_HIP_TYPES
#endif
#endif

#ifdef QUASIRAND_HAS_HIP_TYPES
typedef __half half;
typedef __half rocrand_half;
typedef uint4 rocrand_uint4;
#else
typedef struct {
    unsigned short bits;
} rocrand_half;
typedef struct {
    unsigned int x, y, z, w;
} rocrand_uint4;
#endif

#ifndef ROCRAND_VERSION_H_
#define ROCRAND_VERSION_H_
#define ROCRAND_VERSION 500200
#endif

#ifndef ROCRANDAPI
#define ROCRANDAPI
#endif
#define ROCRAND_DEFAULT_MAX_BLOCK_SIZE 256

#ifndef ROCRAND_DISCRETE_TYPES_H_
#define ROCRAND_DISCRETE_TYPES_H_
/* This and its arrays are in device memory. It gives the values offset .. offset + size - 1. */
struct rocrand_discrete_distribution_st {
    unsigned int size, offset;
    unsigned int* alias;
    double *probability, *cdf;
};
typedef struct rocrand_discrete_distribution_st* rocrand_discrete_distribution;
#endif

typedef struct rocrand_generator_base_type* rocrand_generator;

#ifdef __cplusplus
extern "C" {
#endif

typedef enum rocrand_status {
    ROCRAND_STATUS_SUCCESS = 0,
    ROCRAND_STATUS_VERSION_MISMATCH = 100,
    ROCRAND_STATUS_NOT_CREATED,
    ROCRAND_STATUS_ALLOCATION_FAILED,
    ROCRAND_STATUS_TYPE_ERROR,
    ROCRAND_STATUS_OUT_OF_RANGE,
    ROCRAND_STATUS_LENGTH_NOT_MULTIPLE,
    ROCRAND_STATUS_DOUBLE_PRECISION_REQUIRED,
    ROCRAND_STATUS_LAUNCH_FAILURE,
    ROCRAND_STATUS_INTERNAL_ERROR
} rocrand_status;

/* Pseudo-random types work only where QUASIRAND_VENDOR_ROCRAND names AMD's library. */
typedef enum rocrand_rng_type {
    ROCRAND_RNG_PSEUDO_DEFAULT = 400,
    ROCRAND_RNG_PSEUDO_XORWOW,
    ROCRAND_RNG_PSEUDO_MRG32K3A,
    ROCRAND_RNG_PSEUDO_MTGP32,
    ROCRAND_RNG_PSEUDO_PHILOX4_32_10,
    ROCRAND_RNG_PSEUDO_MRG31K3P,
    ROCRAND_RNG_PSEUDO_LFSR113,
    ROCRAND_RNG_PSEUDO_MT19937,
    ROCRAND_RNG_PSEUDO_THREEFRY2_32_20,
    ROCRAND_RNG_PSEUDO_THREEFRY2_64_20,
    ROCRAND_RNG_PSEUDO_THREEFRY4_32_20,
    ROCRAND_RNG_PSEUDO_THREEFRY4_64_20,
    ROCRAND_RNG_QUASI_DEFAULT = 500,
    ROCRAND_RNG_QUASI_SOBOL32,
    ROCRAND_RNG_QUASI_SCRAMBLED_SOBOL32,
    ROCRAND_RNG_QUASI_SOBOL64 = 504,
    ROCRAND_RNG_QUASI_SCRAMBLED_SOBOL64
} rocrand_rng_type;

typedef enum rocrand_ordering {
    ROCRAND_ORDERING_PSEUDO_BEST = 100,
    ROCRAND_ORDERING_PSEUDO_DEFAULT,
    ROCRAND_ORDERING_PSEUDO_SEEDED,
    ROCRAND_ORDERING_PSEUDO_LEGACY,
    ROCRAND_ORDERING_PSEUDO_DYNAMIC,
    ROCRAND_ORDERING_QUASI_DEFAULT = 201
} rocrand_ordering;

typedef enum rocrand_direction_vector_set {
    ROCRAND_DIRECTION_VECTORS_32_JOEKUO6 = 101,
    ROCRAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6,
    ROCRAND_DIRECTION_VECTORS_64_JOEKUO6,
    ROCRAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6
} rocrand_direction_vector_set;

/* These write to the current GPU in stream order, to the host in stream order, and to the host
   before each call returns. Host generators need no GPU. */
rocrand_status rocrand_create_generator(rocrand_generator* g, rocrand_rng_type type);
rocrand_status rocrand_create_generator_host(rocrand_generator* g, rocrand_rng_type type);
rocrand_status rocrand_create_generator_host_blocking(rocrand_generator* g, rocrand_rng_type type);
/* Queued work still completes. */
rocrand_status rocrand_destroy_generator(rocrand_generator g);

/* `n` counts values, and is a multiple of the dimensions. The layout is dimension-major. */
rocrand_status rocrand_generate(rocrand_generator g, unsigned int* out, size_t n);
rocrand_status rocrand_generate_short(rocrand_generator g, unsigned short* out, size_t n);
rocrand_status rocrand_generate_char(rocrand_generator g, unsigned char* out, size_t n);
/* Needs a 64-bit generator. */
rocrand_status rocrand_generate_long_long(rocrand_generator g, unsigned long long* out, size_t n);
/* In (0, 1]. */
rocrand_status rocrand_generate_uniform(rocrand_generator g, float* out, size_t n);
rocrand_status rocrand_generate_uniform_double(rocrand_generator g, double* out, size_t n);
rocrand_status rocrand_generate_uniform_half(rocrand_generator g, rocrand_half* out, size_t n);
rocrand_status rocrand_generate_normal(rocrand_generator g, float* out, size_t n, float mean,
                                       float stddev);
rocrand_status rocrand_generate_normal_double(rocrand_generator g, double* out, size_t n,
                                              double mean, double stddev);
rocrand_status rocrand_generate_normal_half(rocrand_generator g, rocrand_half* out, size_t n,
                                            rocrand_half mean, rocrand_half stddev);
rocrand_status rocrand_generate_log_normal(rocrand_generator g, float* out, size_t n, float mean,
                                           float stddev);
rocrand_status rocrand_generate_log_normal_double(rocrand_generator g, double* out, size_t n,
                                                  double mean, double stddev);
rocrand_status rocrand_generate_log_normal_half(rocrand_generator g, rocrand_half* out, size_t n,
                                                rocrand_half mean, rocrand_half stddev);
/* 0 < lambda <= 4e9. */
rocrand_status rocrand_generate_poisson(rocrand_generator g, unsigned int* out, size_t n,
                                        double lambda);

/* These keep the position. `stream` is a hipStream_t or a cudaStream_t. Sobol ignores a seed, and
   refuses one of four words. */
rocrand_status rocrand_initialize_generator(rocrand_generator g);
rocrand_status rocrand_set_stream(rocrand_generator g, void* stream);
rocrand_status rocrand_set_seed(rocrand_generator g, unsigned long long seed);
rocrand_status rocrand_set_seed_uint4(rocrand_generator g, rocrand_uint4 seed);

/* These restart at the offset, a point's index. There are 1 to 20,000 dimensions. */
rocrand_status rocrand_set_offset(rocrand_generator g, unsigned long long offset);
rocrand_status rocrand_set_ordering(rocrand_generator g, rocrand_ordering ordering);
rocrand_status rocrand_set_quasi_random_generator_dimensions(rocrand_generator g,
                                                             unsigned int dimensions);

rocrand_status rocrand_get_version(int* version);

/* On the current GPU. The weights need not sum to 1. */
rocrand_status rocrand_create_poisson_distribution(double lambda,
                                                   rocrand_discrete_distribution* out);
rocrand_status rocrand_create_discrete_distribution(const double* weights, unsigned int size,
                                                    unsigned int offset,
                                                    rocrand_discrete_distribution* out);
rocrand_status rocrand_destroy_discrete_distribution(rocrand_discrete_distribution distribution);

/* Host tables for 20,000 dimensions, which last as long as the process. */
rocrand_status rocrand_get_direction_vectors32(const unsigned int** out,
                                               rocrand_direction_vector_set set);
rocrand_status rocrand_get_direction_vectors64(const unsigned long long** out,
                                               rocrand_direction_vector_set set);
rocrand_status rocrand_get_scramble_constants32(const unsigned int** out);
rocrand_status rocrand_get_scramble_constants64(const unsigned long long** out);

#ifdef __cplusplus
}
#endif

#endif
