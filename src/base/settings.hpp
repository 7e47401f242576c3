// The environment variables that set up Tandem. Case and spaces matter only in paths.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace tandem {

struct setting {
  const char *name;
  const char *help;
};

namespace settings {

inline constexpr setting devices{
    "TANDEM_DEVICES",
    "the visible devices, in order: cpu, cuda, hip, level_zero, opencl, vulkan or cuda:1,cpu"};
inline constexpr setting oneapi_selector{
    "ONEAPI_DEVICE_SELECTOR", "the visible devices if TANDEM_DEVICES is not set: cuda:* or *:cpu"};
inline constexpr setting max_architecture{
    "TANDEM_MAX_ARCHITECTURE", "ignore code for anything newer: sm_80, x86-64-v3 or sm_75,x86-64"};
inline constexpr setting imitate_card{
    "TANDEM_IMITATE_CARD", "run an NVIDIA card as another: rtx4090, sm_89 or sm_75,64kb,30units"};
inline constexpr setting cpu_as_gpu{
    "TANDEM_CPU_AS_GPU",
    "1 has the CPU device say that it is a GPU, for programs that insist on one"};
inline constexpr setting profile{"TANDEM_PROFILE", "1 prints each kernel's device time at exit"};
inline constexpr setting trace{"TANDEM_TRACE",
                               "a file to which kernels and copies are added, for Perfetto"};

// The compiler does not include this file, and spells this name again.
inline constexpr setting dump{"TANDEM_DUMP", "a folder for the GPU code that tandem++ makes"};
inline constexpr setting ggml_kernels{
    "TANDEM_GGML_KERNELS", "the ggml backend's kernels: auto, general, portable, fused or tuned"};
inline constexpr setting ggml_matrix_units{
    "TANDEM_GGML_MATRIX_UNITS",
    "0 keeps the ggml backend off a GPU's matrix units; 1 imitates them on a CPU"};
inline constexpr setting ggml_int8{
    "TANDEM_GGML_INT8",
    "0 or 1: whether tensor cores read prompts in int8; unset, where that is faster"};
inline constexpr setting ggml_plan{
    "TANDEM_GGML_PLAN",
    "1 prints the ggml backend's plans and refusals; times also times each step"};
inline constexpr setting ggml_offload{
    "TANDEM_GGML_OFFLOAD",
    "0 or 1: whether the ggml backend takes ops whose weights are in host memory"};
inline constexpr setting ggml_any_version{
    "TANDEM_GGML_ANY_VERSION", "1 has the ggml backend serve a ggml that is newer than it knows"};

inline constexpr std::array all{
    devices,
    oneapi_selector,
    max_architecture,
    imitate_card,
    cpu_as_gpu,
    profile,
    trace,
    dump,
    ggml_kernels,
    ggml_matrix_units,
    ggml_int8,
    ggml_plan,
    ggml_offload,
    ggml_any_version,
};

} // namespace settings

/// The items between commas, in lower case, without spaces and without empty ones.
std::vector<std::string> split_list(std::string_view value);

/// Empty if it is not set.
std::vector<std::string> read_list(const setting &which);

/// False if it is not set. Throws unless it is 1, on, true, yes or an opposite of these.
bool read_switch(const setting &which);

} // namespace tandem
