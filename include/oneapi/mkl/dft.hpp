// Fourier transforms of up to three dimensions, of any lengths.
#pragma once

#include <oneapi/mkl/dft/descriptor.hpp>

namespace oneapi::mkl::dft {

template <class Descriptor, class Data>
sycl::event compute_forward(Descriptor &transform, Data *data, const detail::events &before = {}) {
  return transform.compute(true, config_value::INPLACE, data, data, before);
}

template <class Descriptor, class Input, class Output>
sycl::event compute_forward(Descriptor &transform, Input *input, Output *output,
                            const detail::events &before = {}) {
  return transform.compute(true, config_value::NOT_INPLACE, input, output, before);
}

template <class Descriptor, class Data>
sycl::event compute_backward(Descriptor &transform, Data *data, const detail::events &before = {}) {
  return transform.compute(false, config_value::INPLACE, data, data, before);
}

template <class Descriptor, class Input, class Output>
sycl::event compute_backward(Descriptor &transform, Input *input, Output *output,
                             const detail::events &before = {}) {
  return transform.compute(false, config_value::NOT_INPLACE, input, output, before);
}

} // namespace oneapi::mkl::dft
