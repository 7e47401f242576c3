# Every part finds the others relative to itself, so an installed prefix can be moved.
set(product_targets tandem tandem_cli tandem_compiler tandem_compiler_driver ggml-tandem)

add_custom_target(product)
add_dependencies(product ${product_targets})

set_target_properties(${product_targets} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS ${product_targets} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/tandem)
