// The part of oneMKL's interface that Tandem has. It is all in headers; see docs/libraries.md.
#pragma once

#include <oneapi/mkl/blas.hpp>
#include <oneapi/mkl/dft.hpp>
#include <oneapi/mkl/rng.hpp>
