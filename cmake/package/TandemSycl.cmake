# What a project gets from find_package(Tandem) and from FetchContent.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# `prefix` ends in a slash.
function(tandem_import prefix headers)
  add_library(Tandem::tandem SHARED IMPORTED GLOBAL)
  set_target_properties(Tandem::tandem PROPERTIES
    IMPORTED_LOCATION "${prefix}lib/libtandem.so.1"
    IMPORTED_SONAME libtandem.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${headers}"
    INTERFACE_COMPILE_FEATURES cxx_std_17
    TANDEM_COMPILER "${prefix}bin/tandem++")
endfunction()

# Has tandem++ compile and link a target's C++, whatever the project's compiler is.
#   add_sycl_to_target(TARGET name [TARGETS cpu sm_90a] [SOURCES ...])
# SOURCES is for projects that were written for other implementations, and changes nothing.
function(add_sycl_to_target)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" TARGET "TARGETS;SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT TARGET "${arg_TARGET}")
    list(JOIN ARGV " " given)
    message(FATAL_ERROR "add_sycl_to_target(${given}): write add_sycl_to_target(TARGET name "
                        "[TARGETS cpu sm_90a]), after add_executable or add_library")
  endif()

  get_target_property(launcher Tandem::tandem TANDEM_COMPILER)
  # With CXX="ccache g++" the compiler is two words.
  if(CMAKE_CXX_COMPILER_ARG1 MATCHES "^ *[^- ]")
    list(APPEND launcher --tandem-replace=2)
  else()
    list(APPEND launcher --tandem-replace=1)
  endif()
  if(NOT arg_TARGETS)
    set(arg_TARGETS ${TANDEM_TARGETS})
  endif()
  if(arg_TARGETS)
    list(JOIN arg_TARGETS "," targets)
    list(APPEND launcher --tandem-targets=${targets})
    # Make sees no change in a launcher, but does in a definition.
    set_property(TARGET ${arg_TARGET} APPEND PROPERTY COMPILE_DEFINITIONS TANDEM_BUILT_FOR=${targets})
  endif()

  foreach(property CXX_COMPILER_LAUNCHER CXX_LINKER_LAUNCHER)
    get_property(wrapper TARGET ${arg_TARGET} PROPERTY ${property})
    # An earlier call's words go, and a wrapper such as ccache stays.
    string(REGEX REPLACE "^[^;]*;--tandem-replace=.(;--tandem-targets=[^;]*)?(.*);--$" "\\2"
           wrapper "${wrapper}")
    set_property(TARGET ${arg_TARGET} PROPERTY ${property} ${launcher} ${wrapper} --)
  endforeach()
  set_property(TARGET ${arg_TARGET} PROPERTY CXX_SCAN_FOR_MODULES OFF)

  # target_link_libraries would force its form, with keywords or without, on the project's calls.
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY LINK_LIBRARIES Tandem::tandem)
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Tandem::tandem)
endfunction()

cmake_policy(POP)
