// The names that the Fourier transforms had before oneMKL 2025, which many programs still use.
#pragma once

#include <oneapi/mkl/dft.hpp>

using DFTI_CONFIG_VALUE = oneapi::mkl::dft::config_value;

inline constexpr DFTI_CONFIG_VALUE DFTI_COMPLEX_COMPLEX = DFTI_CONFIG_VALUE::COMPLEX_COMPLEX;
inline constexpr DFTI_CONFIG_VALUE DFTI_INPLACE = DFTI_CONFIG_VALUE::INPLACE;
inline constexpr DFTI_CONFIG_VALUE DFTI_NOT_INPLACE = DFTI_CONFIG_VALUE::NOT_INPLACE;
