# A project that does not use Tandem must get Intel's own package.
set(PACKAGE_VERSION_COMPATIBLE TRUE)
get_filename_component(tandem_compiler "${CMAKE_CXX_COMPILER}" REALPATH)
if(NOT TARGET Tandem::tandem AND NOT tandem_compiler MATCHES "/tandem[+][+]$")
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
endif()
