! Calls ELPA's four solvers by its Fortran API, on a row of ranks, with and without `error`. A is the
! second-difference matrix and B is twice the identity, so the eigenvalues are known.
program elpa_calls
    use mpi
    use elpa
    implicit none
    integer, parameter :: n = 48, block = 4
    class(elpa_t), pointer :: solver
    real(8), allocatable :: a(:, :), b(:, :), q(:, :)
    real(8) :: values(n)
    integer :: rank, ranks, context, cols, error
    integer, external :: numroc

    call mpi_init(error)
    call mpi_comm_rank(mpi_comm_world, rank, error)
    call mpi_comm_size(mpi_comm_world, ranks, error)
    context = mpi_comm_world
    call blacs_gridinit(context, 'R', 1, ranks)
    cols = numroc(n, block, rank, 0, ranks)
    allocate (a(n, cols), b(n, cols), q(n, cols))
    if (elpa_init(20211125) /= elpa_ok) error stop 'elpa_init'
    solver => elpa_allocate(error)
    call solver%set('na', n, error)
    call solver%set('nev', n, error)
    call solver%set('nblk', block, error)
    call solver%set('local_nrows', n, error)
    call solver%set('local_ncols', cols, error)
    call solver%set('mpi_comm_parent', mpi_comm_world, error)
    call solver%set('process_row', 0, error)
    call solver%set('process_col', rank, error)
    call solver%set('blacs_context', context, error)
    if (solver%setup() /= elpa_ok) error stop 'setup'

    call fill(a, 2d0, -1d0)
    call solver%eigenvalues(a, values)
    call judge(1d0, .false.)
    call fill(a, 2d0, -1d0)
    error = -1
    call solver%eigenvectors(a, values, q, error)
    if (error /= elpa_ok) error stop 'error was not set'
    call judge(1d0, .true.)
    call fill(a, 2d0, -1d0)
    call fill(b, 2d0, 0d0)
    call solver%generalized_eigenvalues(a, b, values, .false., error)
    call judge(2d0, .false.)
    call fill(a, 2d0, -1d0)
    call solver%generalized_eigenvectors(a, b, values, q, .true.)
    call judge(2d0, .true.)
    print '(a)', 'right'
    call mpi_finalize(error)

contains

    integer function global(col)
        integer, intent(in) :: col
        global = mod(col - 1, block) + 1 + ((col - 1)/block*ranks + rank)*block
    end function

    subroutine fill(matrix, diagonal, beside)
        real(8), intent(out) :: matrix(:, :)
        real(8), intent(in) :: diagonal, beside
        integer :: i, j
        do j = 1, cols
            matrix(:, j) = [(merge(diagonal, merge(beside, 0d0, abs(i - global(j)) == 1), i == global(j)), i=1, n)]
        end do
    end subroutine

    subroutine judge(mass, has_vectors)
        real(8), intent(in) :: mass
        logical, intent(in) :: has_vectors
        real(8), parameter :: angle = acos(-1d0)/(n + 1)
        integer :: i, j
        if (.not. all(abs(values - [((2 - 2*cos(i*angle))/mass, i=1, n)]) < 1d-12)) error stop 'values'
        do j = 1, merge(cols, 0, has_vectors)
            if (.not. all(abs(abs(q(:, j)) - [(abs(sin(i*global(j)*angle)), i=1, n)]*sqrt(2/(mass*(n + 1)))) < 1d-10)) &
                error stop 'vectors'
        end do
        values = 0
        q = 0
    end subroutine
end program
