# What find_package(MKL) reads: the part of oneMKL's interface that Tandem's headers have.
file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" tandem_folder)
find_package(Tandem CONFIG REQUIRED PATHS "${tandem_folder}/../Tandem" NO_DEFAULT_PATH)
unset(tandem_folder)

foreach(tandem_part MKL_SYCL MKL_SYCL::BLAS MKL_SYCL::DFT MKL_SYCL::RNG)
  if(NOT TARGET MKL::${tandem_part})
    add_library(MKL::${tandem_part} INTERFACE IMPORTED GLOBAL)
    # Programs ask this macro for products of halves.
    set_target_properties(MKL::${tandem_part} PROPERTIES
      INTERFACE_LINK_LIBRARIES Tandem::tandem INTERFACE_COMPILE_DEFINITIONS __INTEL_MKL__=2025)
  endif()
endforeach()
