// The peer of the SYCL triads. It is built only where nvcc is installed.
#include <cstddef>

extern "C" __global__ void triad(float *a, const float *b, const float *c, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count)
    a[i] = b[i] + 3.0f * c[i];
}

extern "C" __global__ void triad4(float4 *a, const float4 *b, const float4 *c, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) {
    const float4 x = b[i];
    const float4 y = c[i];
    a[i] = make_float4(x.x + 3.0f * y.x, x.y + 3.0f * y.y, x.z + 3.0f * y.z, x.w + 3.0f * y.w);
  }
}
