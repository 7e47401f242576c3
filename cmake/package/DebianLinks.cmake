# Makes /usr/lib/tandem known to the shell, the loader, CMake and pkg-config.

# Links /usr/`place`, or else /usr/`file`, to a file of the prefix.
function(link component file)
  set(usr "${CPACK_TEMPORARY_DIRECTORY}/${component}/usr")
  set(place "${usr}/${file}")
  if(ARGN)
    set(place "${usr}/${ARGN}")
  endif()
  cmake_path(GET place PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  file(RELATIVE_PATH target "${folder}" "${usr}/lib/tandem/${file}")
  file(CREATE_LINK "${target}" "${place}" SYMBOLIC)
endfunction()

link(runtime bin/tandem)
link(runtime lib/libtandem.so.1)
link(runtime share/bash-completion/completions/tandem)
link(runtime share/doc/tandem)
link(runtime share/fish/vendor_completions.d/tandem.fish)
link(runtime share/zsh/site-functions/_tandem share/zsh/vendor-completions/_tandem)
link(dev bin/tandem++)
link(dev lib/cmake/IntelSYCL)
link(dev lib/cmake/MKL)
link(dev lib/cmake/Tandem)
link(dev lib/libtandem.so)

# pkg-config would take the prefix from a link's own place.
set(lib "${CPACK_TEMPORARY_DIRECTORY}/dev/usr/lib")
file(READ "${lib}/tandem/lib/pkgconfig/tandem.pc" description)
string(REPLACE "{pcfiledir}/../.." "{pcfiledir}/../tandem" description "${description}")
file(WRITE "${lib}/pkgconfig/tandem.pc" "${description}")
