// A program written for NVIDIA's own cuRAND. Its output is the same on ours.
#include <curand.h>
#include <curand_kernel.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define OK(call) if (call) std::printf("line %d failed\n", __LINE__), std::exit(1)

constexpr size_t N = 100 * 1001;

template <class T> std::vector<T> read(const T* values) {
    std::vector<T> host(N);
    OK(cudaDeviceSynchronize() || cudaMemcpy(host.data(), values, N * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

void print_hash(const char* name, const void* values, size_t words) {
    unsigned long long hash = 0;
    for (size_t part = 0; part < words; part++)
        for (unsigned word : read((const unsigned*)values + part * N)) hash = hash * 1000003 + word;
    std::printf("%s %llx\n", name, hash);
}

template <class T> void print_moments(const char* name, const T* values) {
    double sum = 0, squares = 0;
    for (double x : read(values)) sum += x, squares += x * x;
    std::printf("%s %.1f %.1f\n", name, sum / N, std::sqrt(squares / N - sum / N * sum / N));
}

__global__ void discrete(unsigned* vectors, curandDiscreteDistribution_t distribution, unsigned* out) {
    curandStateSobol32_t state;
    curand_init(vectors, threadIdx.x * 1001, &state);
    for (int i = 0; i < 1001; i++) out[threadIdx.x * 1001 + i] = curand_discrete(&state, distribution);
}

int main() {
    void *out, *vectors;
    cudaStream_t stream;
    OK(cudaMalloc(&out, 8 * N) || cudaMalloc(&vectors, 128) || cudaStreamCreate(&stream));
    for (auto type : {CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SOBOL64, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
        curandGenerator_t g;
        OK(curandCreateGenerator(&g, type) || curandSetStream(g, stream) || curandSetGeneratorOffset(g, 12345));
        std::printf("%d ", curandSetQuasiRandomGeneratorDimensions(g, 100));
        std::printf("%d\n", curandSetPseudoRandomGeneratorSeed(g, 7));
        const bool is_wide = type == CURAND_RNG_QUASI_SOBOL64;
        OK(is_wide ? curandGenerateLongLong(g, (unsigned long long*)out, N) : curandGenerate(g, (unsigned*)out, N));
        print_hash("words", out, 1 + is_wide);
        OK(curandGenerateUniform(g, (float*)out, N));
        print_hash("floats", out, 1);
        OK(curandGenerateUniformDouble(g, (double*)out, N));
        print_hash("doubles", out, 2);
        OK(curandGenerateNormal(g, (float*)out, N, 3, 2));
        print_moments("normal", (float*)out);
        OK(curandGeneratePoisson(g, (unsigned*)out, N, 25));
        print_moments("Poisson", (unsigned*)out);
        OK(curandSetQuasiRandomGeneratorDimensions(g, 7) > 103 || curandGenerateUniform(g, (float*)out, N));
        print_hash("other dimensions", out, 1);
        OK(curandDestroyGenerator(g));
    }
    curandDirectionVectors32_t* table;
    curandDiscreteDistribution_t distribution;
    OK(curandGetDirectionVectors32(&table, CURAND_DIRECTION_VECTORS_32_JOEKUO6) || curandCreatePoissonDistribution(100, &distribution));
    OK(cudaMemcpy(vectors, table[5], 128, cudaMemcpyHostToDevice));
    discrete<<<1, 100>>>((unsigned*)vectors, distribution, (unsigned*)out);
    print_moments("discrete", (unsigned*)out);
    OK(curandDestroyDistribution(distribution));
}
