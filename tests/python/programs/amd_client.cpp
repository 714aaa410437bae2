// A program written for AMD's own rocRAND, whose device memory the test double makes readable.
#include <rocrand/rocrand.h>

#include <cstdio>

int main() {
    rocrand_generator g;
    unsigned* words;
    unsigned short* halves;
    // Debian's __half has no conversions outside hipcc.
    const auto from_bits = [](unsigned short bits) { half value; __builtin_memcpy((void*)&value, &bits, 2); return value; };
    if (hipMalloc((void**)&words, 16) || hipMalloc((void**)&halves, 8) ||
        rocrand_create_generator(&g, ROCRAND_RNG_QUASI_SOBOL32) || rocrand_set_offset(g, 1) || rocrand_generate(g, words, 4) ||
        rocrand_generate_normal_half(g, (half*)halves, 4, from_bits(0x4200), from_bits(0)) || hipDeviceSynchronize())
        return 1;
    std::printf("%x %x %x %x %x\n", words[0], words[1], words[2], words[3], halves[3]);
    return rocrand_destroy_generator(g);
}
