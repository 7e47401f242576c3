#include "tandem_backend.hpp"

#include <ggml-backend.h>
#include <tandem/abi/runtime.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string_view>

void load_tandem_backend() {
  setenv("TANDEM_DEVICES", "cuda,cpu", /*overwrite=*/0);
  const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto library = (programs / "../../lib/libggml-tandem.so").lexically_normal();
  if (ggml_backend_load(library.c_str()) == nullptr)
    throw std::runtime_error("ggml cannot load " + library.string());
}

namespace {

const auto &first_device() {
  tandem_device *const *devices = nullptr;
  size_t count = 0;
  if (tandem_devices(&devices, &count) != TANDEM_SUCCESS)
    throw std::runtime_error(tandem_error_message());
  return *tandem_device_describe(devices[0]);
}

} // namespace

bool tandem_has_gpu() { return first_device().type == TANDEM_DEVICE_GPU; }

bool tandem_has_integer_matmuls() {
  const char *const setting = std::getenv("TANDEM_GGML_KERNELS");
  const std::string_view kernels = setting ? setting : "auto";
  if (kernels != "auto")
    return kernels == "portable" || kernels == "fused";
  return tandem_has_gpu() && (first_device().capabilities & TANDEM_HAS_MATRIX_UNITS) == 0;
}
