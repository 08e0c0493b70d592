! blasmux's own API for Fortran. It holds only interfaces and constants: compile it with your
! program, or with any compiler to get blasmux.mod, and link with -lblasmux. See blasmux.h.
module blasmux
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_int64_t, c_ptr, c_size_t
  implicit none
  private :: c_char, c_int, c_int64_t, c_ptr, c_size_t

  integer(c_int), parameter :: blasmux_mode_default = -1, blasmux_mode_auto = 0, &
    blasmux_mode_cpu = 1, blasmux_mode_gpu = 2, blasmux_mode_repeatable = 3, &
    blasmux_mode_invalid = 4

  interface
    ! Give the result to c_f_pointer.
    type(c_ptr) function blasmux_malloc(bytes) bind(c)
      import :: c_ptr, c_size_t
      integer(c_size_t), value :: bytes
    end function

    subroutine blasmux_free(memory) bind(c)
      import :: c_ptr
      type(c_ptr), value :: memory
    end subroutine

    integer(c_int) function blasmux_set_mode(mode) bind(c)
      import :: c_int
      integer(c_int), value :: mode
    end function

    ! The name must end in c_null_char.
    integer(c_int64_t) function blasmux_counter(name) bind(c)
      import :: c_char, c_int64_t
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface
end module
