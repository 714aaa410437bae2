! quasirand's C libraries for Fortran 2003: the Sobol functions of rocRAND and of cuRAND, and the
! extensions of quasirand.h. Compile this with your program, and link the library that you call.
!
! Names, arguments and statuses are C's. A generator is a type(c_ptr), and an unsigned integer is
! the signed one with the same bits.
module quasirand
    use, intrinsic :: iso_c_binding
    implicit none

    include "quasirand_rocrand.inc"
    include "quasirand_curand.inc"

    integer(c_int), parameter :: QUASIRAND_SCRAMBLE_NONE = 0
    integer(c_int), parameter :: QUASIRAND_SCRAMBLE_SHIFT = 1
    integer(c_int), parameter :: QUASIRAND_SCRAMBLE_LMS = 2
    integer(c_int), parameter :: QUASIRAND_SCRAMBLE_OWEN = 3

    ! The first fills an array values(points, dimensions), and the second values(dimensions, points).
    integer(c_int), parameter :: QUASIRAND_DIMENSION_MAJOR = 0
    integer(c_int), parameter :: QUASIRAND_POINT_MAJOR = 1

    integer(c_int), parameter :: QUASIRAND_BRIDGE = 0
    integer(c_int), parameter :: QUASIRAND_STEPS = 1
    integer(c_int), parameter :: QUASIRAND_PCA = 2

    integer(c_int), parameter :: QUASIRAND_U8 = 0
    integer(c_int), parameter :: QUASIRAND_U16 = 1
    integer(c_int), parameter :: QUASIRAND_U32 = 2
    integer(c_int), parameter :: QUASIRAND_U64 = 3
    integer(c_int), parameter :: QUASIRAND_I8 = 4
    integer(c_int), parameter :: QUASIRAND_I16 = 5
    integer(c_int), parameter :: QUASIRAND_I32 = 6
    integer(c_int), parameter :: QUASIRAND_I64 = 7
    integer(c_int), parameter :: QUASIRAND_F16 = 8
    integer(c_int), parameter :: QUASIRAND_BF16 = 9
    integer(c_int), parameter :: QUASIRAND_F32 = 10
    integer(c_int), parameter :: QUASIRAND_F64 = 11

    ! A sequence as a kernel takes it. Only `dimensions` and `bits` are yours to read.
    type, bind(c) :: quasirand_view
        type(c_ptr) :: table, nodes
        integer(c_int) :: dimensions, bits, owen, reserved
    end type

    ! quasirand.h describes each.
    interface
        integer(c_int) function quasirand_set_scramble(generator, scramble, seed, replicate) &
                bind(c, name="quasirand_set_scramble")
            import
            type(c_ptr), value :: generator
            integer(c_int), value :: scramble
            integer(c_long_long), value :: seed, replicate
        end function
        integer(c_int) function quasirand_set_dimensions(generator, dimensions) &
                bind(c, name="quasirand_set_dimensions")
            import
            type(c_ptr), value :: generator
            integer(c_int), value :: dimensions
        end function
        integer(c_int) function quasirand_set_layout(generator, layout) &
                bind(c, name="quasirand_set_layout")
            import
            type(c_ptr), value :: generator
            integer(c_int), value :: layout
        end function
        integer(c_int) function quasirand_set_threads(generator, threads) &
                bind(c, name="quasirand_set_threads")
            import
            type(c_ptr), value :: generator
            integer(c_int), value :: threads
        end function
        ! `covariance` is c_loc of a matrix of doubles, or c_null_ptr for independent factors.
        integer(c_int) function quasirand_set_brownian(generator, times, steps, covariance, &
                factors, construction, increments) bind(c, name="quasirand_set_brownian")
            import
            type(c_ptr), value :: generator, covariance
            real(c_double), intent(in) :: times(*)
            integer(c_int), value :: steps, factors, construction, increments
        end function
        integer(c_int) function quasirand_set_multivariate_normal(generator, mean, covariance, &
                dimensions) bind(c, name="quasirand_set_multivariate_normal")
            import
            type(c_ptr), value :: generator
            real(c_double), intent(in) :: mean(*), covariance(*)
            integer(c_int), value :: dimensions
        end function
        integer(c_int) function quasirand_generate_correlated(generator, values, n) &
                bind(c, name="quasirand_generate_correlated")
            import
            type(c_ptr), value :: generator
            real(c_float), intent(inout) :: values(*)
            integer(c_size_t), value :: n
        end function
        integer(c_int) function quasirand_generate_correlated_double(generator, values, n) &
                bind(c, name="quasirand_generate_correlated_double")
            import
            type(c_ptr), value :: generator
            real(c_double), intent(inout) :: values(*)
            integer(c_size_t), value :: n
        end function
        integer(c_int) function quasirand_get_view(generator, view) &
                bind(c, name="quasirand_get_view")
            import
            type(c_ptr), value :: generator
            type(quasirand_view), intent(out) :: view
        end function
    end interface

contains

    ! `values` is c_loc of an array of the type `value_type`. `distribution` needs no NUL.
    integer(c_int) function quasirand_generate(generator, values, n, value_type, distribution)
        type(c_ptr), value :: generator, values
        integer(c_size_t), intent(in) :: n
        integer(c_int), intent(in) :: value_type
        character(*, kind=c_char), intent(in) :: distribution
        interface
            integer(c_int) function generate(generator, values, n, value_type, distribution) &
                    bind(c, name="quasirand_generate")
                import
                type(c_ptr), value :: generator, values
                integer(c_size_t), value :: n
                integer(c_int), value :: value_type
                character(kind=c_char), intent(in) :: distribution(*)
            end function
        end interface

        quasirand_generate = generate(generator, values, n, value_type, distribution // c_null_char)
    end function

    ! `marginals` needs no NUL.
    integer(c_int) function quasirand_set_copula(generator, marginals, correlation, dimensions)
        type(c_ptr), value :: generator
        character(*, kind=c_char), intent(in) :: marginals
        real(c_double), intent(in) :: correlation(*)
        integer(c_int), intent(in) :: dimensions
        interface
            integer(c_int) function set_copula(generator, marginals, correlation, dimensions) &
                    bind(c, name="quasirand_set_copula")
                import
                type(c_ptr), value :: generator
                character(kind=c_char), intent(in) :: marginals(*)
                real(c_double), intent(in) :: correlation(*)
                integer(c_int), value :: dimensions
            end function
        end interface

        quasirand_set_copula = set_copula(generator, marginals // c_null_char, correlation, dimensions)
    end function

    ! The calling thread's last failure in words, or "".
    function quasirand_last_error() result(message)
        character(:, kind=c_char), allocatable :: message
        character(kind=c_char), pointer :: letters(:)
        integer :: length
        interface
            type(c_ptr) function last_error_pointer() bind(c, name="quasirand_last_error")
                import
            end function
        end interface

        ! C's text has no length. It ends at a NUL, and nothing past that is read.
        call c_f_pointer(last_error_pointer(), letters, [huge(length)])
        length = 0
        do while (letters(length + 1) /= c_null_char)
            length = length + 1
        end do
        allocate (character(length, kind=c_char) :: message)
        if (length > 0) message = transfer(letters(:length), message)
    end function

end module
