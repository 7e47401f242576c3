# The component "dev": tandem++, the headers, and what build tools read.
set(compiler_targets tandem_compiler tandem_compiler_driver)
add_custom_target(toolchain)
add_dependencies(toolchain tandem ${compiler_targets})
add_dependencies(product toolchain)

set_target_properties(${compiler_targets} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${compiler_targets}
  RUNTIME DESTINATION bin COMPONENT dev
  LIBRARY DESTINATION lib COMPONENT dev)
install(DIRECTORY include/ DESTINATION include COMPONENT dev)

# A folder with nothing but the runtime, which tandem++ can put at the front of a run path.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tandem)
file(CREATE_LINK ../libtandem.so.1 ${PROJECT_BINARY_DIR}/lib/tandem/libtandem.so.1 SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/tandem DESTINATION lib COMPONENT dev)

include(CMakePackageConfigHelpers)
set(cmake_package ${PROJECT_BINARY_DIR}/lib/cmake/Tandem)
foreach(name TandemConfig TandemSycl)
  configure_file(cmake/package/${name}.cmake ${cmake_package}/${name}.cmake COPYONLY)
endforeach()
foreach(package IntelSYCL MKL)
  foreach(name ${package}Config ${package}ConfigVersion)
    configure_file(cmake/package/${name}.cmake lib/cmake/${package}/${name}.cmake COPYONLY)
  endforeach()
endforeach()
write_basic_package_version_file(${cmake_package}/TandemConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
configure_file(cmake/package/tandem.pc.in lib/pkgconfig/tandem.pc @ONLY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig
        DESTINATION lib COMPONENT dev)

install(DIRECTORY examples DESTINATION share/doc/tandem COMPONENT dev)

# For tandem++ --target, if it has been built. Debian's tools would refuse a library for Arm.
set(TANDEM_WINDOWS_BUILD ${PROJECT_BINARY_DIR}/windows CACHE PATH "The build for Windows")
install(PROGRAMS ${TANDEM_WINDOWS_BUILD}/bin/tandem.dll DESTINATION windows/bin COMPONENT dev OPTIONAL)
