// The stand-in's modules and launches. With STAND_IN_PRINTS_TARGETS set, it prints each module's,
// and with STAND_IN_PRINTS_KERNELS each kernel's entry. STAND_IN_KEEPS_KERNELS names a folder for
// their code.
#include "state.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace tandem::driver::cuda {

struct native_function {
  std::string code;
  context_handle context;
  unsigned max_shared_bytes = 48 << 10;
};

struct native_module {
  native_function function;
};

} // namespace tandem::driver::cuda

namespace tandem::stand_in {

result cuModuleLoadDataEx(module_handle *loaded, const void *image, unsigned count,
                          jit_option *options, void **values) {
  const std::string code = static_cast<const char *>(image);
  if (std::getenv("STAND_IN_PRINTS_TARGETS")) {
    const size_t name = code.find("sm_", code.find(".target"));
    std::fputs(code.substr(name, code.find('\n', name) + 1 - name).c_str(), stderr);
  }
  if (code.starts_with(faulty_code)) {
    if (count == 2 && options[0] == jit_option::error_log)
      std::snprintf(static_cast<char *>(values[0]), address_of(values[1]), "line 1: no such thing");
    return invalid_ptx;
  }
  return in_context([&] {
    ++the_activity.modules_loaded;
    *loaded = new native_module{{code, current_context}};
    return success;
  });
}

result cuModuleUnload(module_handle loaded) {
  return in_context([&] { return delete loaded, success; });
}

result cuModuleGetFunction(function_handle *function, module_handle loaded, const char *entry) {
  if (std::getenv("STAND_IN_PRINTS_KERNELS"))
    std::fprintf(stderr, "compiled %s\n", entry);
  return in_context([&] {
    if (const char *folder = std::getenv("STAND_IN_KEEPS_KERNELS"))
      std::ofstream(std::filesystem::path(folder) / entry) << loaded->function.code;
    return *function = &loaded->function, success;
  });
}

result cuFuncGetAttribute(int *value, function_attribute attribute, function_handle) {
  *value = attribute == function_attribute::max_threads_per_block ? 1024 : 0;
  return success;
}

result cuFuncSetAttribute(function_handle function, function_attribute attribute, int value) {
  return in_context([&] {
    if (attribute == function_attribute::max_dynamic_shared_bytes && value <= card_shared_bytes)
      return function->max_shared_bytes = value, success;
    return attribute == function_attribute::preferred_carve_out ? success : invalid_value;
  });
}

result cuLaunchKernelEx(const launch_configuration *launch, function_handle function,
                        void **parameters, void **) {
  return in_context([&] {
    const auto grid = std::to_array(launch->grid);
    const auto [x, y, z] = launch->block;
    if (function->context != current_context)
      return invalid_context;
    if (grid[0] > INT32_MAX || grid[1] > 65535 || grid[2] > 65535 || x * y * z > 1024 || z > 64 ||
        launch->shared_bytes > function->max_shared_bytes)
      return invalid_value;
    const bool early = launch->attribute_count == 1 &&
                       launch->attributes->id == programmatic_stream_serialization &&
                       launch->attributes->value[0] == 1;
    the_activity.launches.push_back({function->code, grid, early, is_capturing(launch->stream)});
    if (!function->code.starts_with(runnable_code))
      return enqueue(launch->stream, [] {});
    return enqueue(launch->stream, [object = *static_cast<kernel_object *>(parameters[0]),
                                    frame = *static_cast<tandem_frame *>(parameters[1]),
                                    grid] { run_groups(object, frame, grid); });
  });
}

result cuLaunchKernel(function_handle function, unsigned groups_x, unsigned groups_y,
                      unsigned groups_z, unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                      stream_handle stream, void **parameters, void **extra) {
  const launch_configuration launch{
      {groups_x, groups_y, groups_z}, {x, y, z}, shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&launch, function, parameters, extra);
}

} // namespace tandem::stand_in
