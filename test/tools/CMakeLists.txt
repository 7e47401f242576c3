foreach(name layering pack_runner)
  add_test(NAME ${name} COMMAND ${TANDEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools)
endforeach()

add_test(NAME installed_prefix
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_prefix_test.sh ${PROJECT_BINARY_DIR}
          ${PROJECT_SOURCE_DIR}/examples/vector_add.cpp)
