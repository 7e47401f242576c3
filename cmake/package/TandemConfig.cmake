# What find_package(Tandem) reads, in an installed prefix or in a build folder.
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(Tandem_FOUND FALSE)
  set(Tandem_NOT_FOUND_MESSAGE
      "it needs CMake 3.21, and this is ${CMAKE_VERSION}. With any version, CXX=tandem++ works.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/TandemSycl.cmake")
if(NOT TARGET Tandem::tandem)
  # A package manager may have made this folder a link.
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" tandem_folder)
  cmake_path(SET tandem_folder NORMALIZE "${tandem_folder}/../../../")
  tandem_import("${tandem_folder}" "${tandem_folder}include")
  unset(tandem_folder)
endif()
