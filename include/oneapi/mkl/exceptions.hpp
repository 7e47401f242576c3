#pragma once

#include <stdexcept>

namespace oneapi::mkl {

class __attribute__((visibility("default"))) exception : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

class __attribute__((visibility("default"))) invalid_argument : public exception {
public:
  using exception::exception;
};

} // namespace oneapi::mkl
