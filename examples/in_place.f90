! Multiplies a matrix from blasmux_malloc, which the GPU reads without a copy on the host.
!
!   gfortran $(pkg-config --variable=includedir blasmux)/blasmux.f90 in_place.f90 $(pkg-config --libs blasmux)
program in_place
  use, intrinsic :: iso_c_binding
  use blasmux
  implicit none
  integer, parameter :: n = 600
  real(c_double), pointer, contiguous :: a(:, :)
  real(c_double), allocatable :: c(:, :)
  type(c_ptr) :: memory
  integer(c_int) :: mode

  memory = blasmux_malloc(c_sizeof(1.0_c_double) * n * n)
  if (.not. c_associated(memory)) error stop 'out of memory'
  call c_f_pointer(memory, a, [n, n])
  allocate (c(n, n))
  call random_number(a)

  mode = blasmux_set_mode(blasmux_mode_gpu)
  call dgemm('T', 'N', n, n, n, 1.0d0, a, n, a, n, 0.0d0, c, n)
  mode = blasmux_set_mode(mode)

  if (.not. all(abs(c - matmul(transpose(a), a)) < 1d-9)) error stop 'the result is WRONG'
  print '(i0, a)', blasmux_counter('gpu_calls'//c_null_char), ' on the GPU, and the result is right'
  deallocate (c)
  call blasmux_free(memory)
end program
