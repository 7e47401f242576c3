# Value types need no device. Their test is C++17, the oldest language that the headers serve.
tandem_add_test(value_types_test SOURCES value_types_test.cpp LIBRARIES tandem_headers)
set_target_properties(value_types_test PROPERTIES CXX_STANDARD 17)
