# find_package(blasmux) gives the target blasmux::blasmux, and blasmux::scalapack to link before a ScaLAPACK.
# Each target sets its run path as a link option, because `cmake --install` removes the one that CMake adds.
get_filename_component(_blasmux_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET blasmux::blasmux)
  add_library(blasmux::blasmux SHARED IMPORTED)
  set_target_properties(blasmux::blasmux PROPERTIES
    IMPORTED_LOCATION "${_blasmux_prefix}/lib/libblasmux.so.0"
    IMPORTED_SONAME libblasmux.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_blasmux_prefix}/include"
    INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_blasmux_prefix}/lib")
endif()
if(NOT TARGET blasmux::scalapack)
  add_library(blasmux::scalapack SHARED IMPORTED)
  set_target_properties(blasmux::scalapack PROPERTIES
    IMPORTED_LOCATION "${_blasmux_prefix}/lib/libblasmux_scalapack.so.0"
    IMPORTED_SONAME libblasmux_scalapack.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_blasmux_prefix}/include"
    INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_blasmux_prefix}/lib")
  # A program that calls only ELPA uses no symbol of this library, so --as-needed would drop the library.
  set_property(TARGET blasmux::scalapack APPEND PROPERTY INTERFACE_LINK_OPTIONS
    "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:blasmux::scalapack>,--pop-state")
endif()
unset(_blasmux_prefix)
