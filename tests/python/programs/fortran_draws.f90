! Draws text forms, paths and correlated normals through the Fortran module, and prints them.
program draws
    use quasirand
    implicit none

    type(c_ptr) :: generator
    real(c_double), parameter :: times(3) = [0.25d0, 1d0, 1.5d0]
    real(c_double), target :: covariance(2, 2), design(2, 4)
    integer(c_int), target :: counts(2, 4)
    real(c_double) :: paths(3, 2, 4)
    real(c_float) :: singles(3, 4)
    character(40) :: padded

    covariance = reshape([2d0, 1d0, 1d0, 3d0], [2, 2])
    padded = "integers(-3, 4)"
    call check(rocrand_create_generator_host_blocking(generator, ROCRAND_RNG_QUASI_SOBOL32))
    call check(quasirand_set_scramble(generator, QUASIRAND_SCRAMBLE_OWEN, 7_c_long_long, 0_c_long_long))
    call check(quasirand_set_layout(generator, QUASIRAND_POINT_MAJOR))

    call check(quasirand_set_multivariate_normal(generator, [10d0, 20d0], covariance, 2))
    call check(quasirand_generate_correlated_double(generator, design, 8_c_size_t))
    print *, design
    call check(quasirand_set_copula(generator, "[gamma(2, 1), poisson(3)]", [1d0, 0.5d0, 0.5d0, 1d0], 2))
    call check(quasirand_generate_correlated_double(generator, design, 8_c_size_t))
    print *, design
    call check(quasirand_set_dimensions(generator, 2))
    call check(quasirand_generate(generator, c_loc(design), 8_c_size_t, QUASIRAND_F64, &
        "[uniform(10, 20), gamma(2.5, 1)]"))
    print *, design
    call check(quasirand_generate(generator, c_loc(counts), 8_c_size_t, QUASIRAND_I32, padded))
    print *, counts

    call check(quasirand_set_brownian(generator, times, 3, c_loc(covariance), 2, QUASIRAND_PCA, 1))
    call check(rocrand_set_offset(generator, 0_c_long_long))
    call check(quasirand_generate_correlated_double(generator, paths, size(paths, kind=c_size_t)))
    print *, paths
    call check(quasirand_set_brownian(generator, times, 3, c_null_ptr, 1, QUASIRAND_BRIDGE, 0))
    call check(rocrand_set_offset(generator, 0_c_long_long))
    call check(quasirand_generate_correlated(generator, singles, size(singles, kind=c_size_t)))
    print *, real(singles, c_double)

    print *, quasirand_generate(generator, c_loc(design), 3_c_size_t, QUASIRAND_F64, "gamma(0, 1)")
    print *, quasirand_last_error()
    call check(rocrand_destroy_generator(generator))

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status

        if (status == ROCRAND_STATUS_SUCCESS) return
        print *, quasirand_last_error()
        stop 1
    end subroutine

end program
