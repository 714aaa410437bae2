/* cuRAND's host API, as quasirand provides it. docs/curand.md lists the differences.
   It needs no GPU toolkit. The guard is NVIDIA's, so that its curand_kernel.h can follow. */
#ifndef CURAND_H_
#define CURAND_H_

#include <stddef.h>

#ifdef __has_include
#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#endif
#endif

#ifndef __LIBRARY_TYPES_H__
typedef enum { MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL } libraryPropertyType;
#endif

#ifndef CURANDAPI
#define CURANDAPI
#endif

#define CURAND_VER_MAJOR 10
#define CURAND_VER_MINOR 4
#define CURAND_VER_PATCH 0
#define CURAND_VER_BUILD 0
#define CURAND_VERSION 10400

#ifdef __cplusplus
extern "C" {
#endif

typedef enum curandStatus {
    CURAND_STATUS_SUCCESS = 0,
    CURAND_STATUS_VERSION_MISMATCH = 100,
    CURAND_STATUS_NOT_INITIALIZED,
    CURAND_STATUS_ALLOCATION_FAILED,
    CURAND_STATUS_TYPE_ERROR,
    CURAND_STATUS_OUT_OF_RANGE,
    CURAND_STATUS_LENGTH_NOT_MULTIPLE,
    CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
    CURAND_STATUS_LAUNCH_FAILURE = 201,
    CURAND_STATUS_PREEXISTING_FAILURE,
    CURAND_STATUS_INITIALIZATION_FAILED,
    CURAND_STATUS_ARCH_MISMATCH,
    CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;

/* Pseudo-random types work only where QUASIRAND_VENDOR_CURAND names NVIDIA's library. */
typedef enum curandRngType {
    CURAND_RNG_TEST = 0,
    CURAND_RNG_PSEUDO_DEFAULT = 100,
    CURAND_RNG_PSEUDO_XORWOW,
    CURAND_RNG_PSEUDO_MRG32K3A = 121,
    CURAND_RNG_PSEUDO_MTGP32 = 141,
    CURAND_RNG_PSEUDO_MT19937,
    CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
    CURAND_RNG_QUASI_DEFAULT = 200,
    CURAND_RNG_QUASI_SOBOL32,
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL32,
    CURAND_RNG_QUASI_SOBOL64,
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL64
} curandRngType_t;

typedef enum curandOrdering {
    CURAND_ORDERING_PSEUDO_BEST = 100,
    CURAND_ORDERING_PSEUDO_DEFAULT,
    CURAND_ORDERING_PSEUDO_SEEDED,
    CURAND_ORDERING_PSEUDO_LEGACY,
    CURAND_ORDERING_PSEUDO_DYNAMIC,
    CURAND_ORDERING_QUASI_DEFAULT = 201
} curandOrdering_t;

typedef enum curandDirectionVectorSet {
    CURAND_DIRECTION_VECTORS_32_JOEKUO6 = 101,
    CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6,
    CURAND_DIRECTION_VECTORS_64_JOEKUO6,
    CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6
} curandDirectionVectorSet_t;

/* Every method gives the exact quantile here. */
typedef enum curandMethod {
    CURAND_CHOOSE_BEST, CURAND_ITR, CURAND_KNUTH, CURAND_HITR, CURAND_M1, CURAND_M2,
    CURAND_BINARY_SEARCH, CURAND_DISCRETE_GAUSS, CURAND_REJECTION, CURAND_DEVICE_API,
    CURAND_FAST_REJECTION, CURAND_3RD, CURAND_DEFINITION, CURAND_POISSON
} curandMethod_t;

typedef struct curandGenerator_st *curandGenerator_t;
typedef struct curandDiscreteDistribution_st *curandDiscreteDistribution_t;
typedef unsigned int curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

/* Names that NVIDIA's device headers expect from this one. */
typedef double curandDistribution_st, *curandDistribution_t, curandHistogramM2V_st, *curandHistogramM2V_t;
typedef unsigned int curandHistogramM2K_st, *curandHistogramM2K_t;
typedef struct curandDistributionShift_st *curandDistributionShift_t;
typedef struct curandDistributionM2Shift_st *curandDistributionM2Shift_t;
typedef struct curandHistogramM2_st *curandHistogramM2_t;

/* These write to the current GPU in stream order, and to the host before each call returns.
   Host generators need no GPU. */
curandStatus_t curandCreateGenerator(curandGenerator_t *g, curandRngType_t type);
curandStatus_t curandCreateGeneratorHost(curandGenerator_t *g, curandRngType_t type);
/* Queued work still completes. */
curandStatus_t curandDestroyGenerator(curandGenerator_t g);

/* `n` counts values, and is a multiple of the dimensions. The layout is dimension-major.
   The first two need a generator of their own width. */
curandStatus_t curandGenerate(curandGenerator_t g, unsigned int *out, size_t n);
curandStatus_t curandGenerateLongLong(curandGenerator_t g, unsigned long long *out, size_t n);
/* In (0, 1]. */
curandStatus_t curandGenerateUniform(curandGenerator_t g, float *out, size_t n);
curandStatus_t curandGenerateUniformDouble(curandGenerator_t g, double *out, size_t n);
curandStatus_t curandGenerateNormal(curandGenerator_t g, float *out, size_t n, float mean, float stddev);
curandStatus_t curandGenerateNormalDouble(curandGenerator_t g, double *out, size_t n, double mean, double stddev);
curandStatus_t curandGenerateLogNormal(curandGenerator_t g, float *out, size_t n, float mean, float stddev);
curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t g, double *out, size_t n, double mean, double stddev);
/* 0 < lambda <= 4e9. */
curandStatus_t curandGeneratePoisson(curandGenerator_t g, unsigned int *out, size_t n, double lambda);
curandStatus_t curandGeneratePoissonMethod(curandGenerator_t g, unsigned int *out, size_t n, double lambda, curandMethod_t method);

/* Restarts at a point's index. */
curandStatus_t curandSetGeneratorOffset(curandGenerator_t g, unsigned long long offset);

/* These keep the position. `stream` is a cudaStream_t or a hipStream_t. There are 1 to 20,000
   dimensions. Sobol refuses a seed. */
curandStatus_t curandGenerateSeeds(curandGenerator_t g);
curandStatus_t curandSetStream(curandGenerator_t g, void *stream);
curandStatus_t curandSetGeneratorOrdering(curandGenerator_t g, curandOrdering_t ordering);
curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t g, unsigned int dimensions);
curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t g, unsigned long long seed);

curandStatus_t curandGetVersion(int *version);
curandStatus_t curandGetProperty(libraryPropertyType property, int *value);

/* On the current GPU, for curand_discrete(). */
curandStatus_t curandCreatePoissonDistribution(double lambda, curandDiscreteDistribution_t *out);
curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution);

/* Host tables for 20,000 dimensions, which last as long as the process. Do not write to them. */
curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t **out, curandDirectionVectorSet_t set);
curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t **out, curandDirectionVectorSet_t set);
curandStatus_t curandGetScrambleConstants32(unsigned int **out);
curandStatus_t curandGetScrambleConstants64(unsigned long long **out);

#ifdef __cplusplus
}
#endif

#endif
