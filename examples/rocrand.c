/* Estimates pi from Owen-scrambled points, through rocRAND's API and with no GPU. */
#include <quasirand.h>
#include <rocrand/rocrand.h>
#include <stdio.h>

enum { POINTS = 1 << 16 };
static double points[POINTS][2];

int main(void) {
    rocrand_generator generator = NULL;
    int inside = 0;
    if (rocrand_create_generator_host_blocking(&generator, ROCRAND_RNG_QUASI_SOBOL32) ||
        rocrand_set_quasi_random_generator_dimensions(generator, 2) ||
        quasirand_set_scramble(generator, QUASIRAND_SCRAMBLE_OWEN, 1, 0) ||
        quasirand_set_layout(generator, QUASIRAND_POINT_MAJOR) ||
        rocrand_generate_uniform_double(generator, &points[0][0], 2 * POINTS)) {
        fprintf(stderr, "%s\n", quasirand_last_error());
        return 1;
    }
    for (int i = 0; i < POINTS; i++) inside += points[i][0] * points[i][0] + points[i][1] * points[i][1] < 1;
    printf("pi is about %.2f\n", 4.0 * inside / POINTS);
    return rocrand_destroy_generator(generator);
}
