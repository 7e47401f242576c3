// Draws the Mandelbrot set with a work-item for each pixel, and writes it as a PNG file.
//   tandem++ -O2 mandelbrot.cpp -o mandelbrot && ./mandelbrot picture.png
#include "png.hpp"

#include <sycl/sycl.hpp>

#include <complex>
#include <fstream>
#include <iostream>

namespace {

constexpr size_t width = 960, height = 720;
constexpr float pixel_size = 3.2f / width;
constexpr int most_steps = 256;

// Black inside the set. Outside, it follows the steps that the point takes to escape.
png::pixel colour_at(std::complex<float> point) {
  std::complex<float> z = 0;
  int steps = 0;
  for (; steps < most_steps && std::norm(z) < 256; ++steps)
    z = z * z + point;
  if (steps == most_steps)
    return {0, 0, 0};
  const float smooth_steps = steps + 4 - sycl::log2(sycl::log2(std::norm(z)));
  const auto wave = [&](float phase) {
    return static_cast<uint8_t>(127.5f + 127 * sycl::cos(phase + 1.1f * sycl::sqrt(smooth_steps)));
  };
  return {wave(1.2f), wave(1.8f), wave(2.5f)};
}

} // namespace

int main(int count, char **arguments) {
  std::vector<png::pixel> picture(width * height);
  {
    sycl::queue queue;
    sycl::buffer buffer(picture.data(), sycl::range(height, width));
    queue.submit([&](sycl::handler &handler) {
      const sycl::accessor pixels(buffer, handler, sycl::write_only, sycl::no_init);
      handler.parallel_for(buffer.get_range(), [=](sycl::id<2> at) {
        pixels[at] = colour_at({at[1] * pixel_size - 2.25f, at[0] * pixel_size - 1.2f});
      });
    });
  }

  const char *file = count > 1 ? arguments[1] : "mandelbrot.png";
  if (!(std::ofstream(file, std::ios::binary) << png::encode(picture, width)).flush()) {
    std::cerr << "cannot write " << file << '\n';
    return 1;
  }

  size_t inside = 0;
  for (const png::pixel &pixel : picture)
    inside += pixel == png::pixel{0, 0, 0};
  const float area = inside * pixel_size * pixel_size;
  std::cout << "wrote " << file << "; the black area is " << area << ", and tends to 1.507\n";
  return std::abs(area - 1.507f) < 0.05f ? 0 : 1;
}
