// sycl_ext_oneapi_device_architecture, for the host. Only CUDA and HIP name a GPU's architecture.
#pragma once

#include <sycl/device.hpp>

// clang-format off
#define TANDEM_INTEL_GPUS(X) \
  X(bdw) X(skl) X(kbl) X(cfl) X(apl) X(glk) X(whl) X(aml) X(cml) X(icllp) X(ehl) X(tgllp) X(rkl) \
  X(adl_s) X(adl_p) X(adl_n) X(dg1) X(acm_g10) X(acm_g11) X(acm_g12) X(pvc) X(pvc_vg) X(mtl_u) \
  X(mtl_h) X(arl_h) X(bmg_g21) X(bmg_g31) X(lnl_m) X(ptl_h) X(ptl_u) X(wcl)
#define TANDEM_NVIDIA_GPUS(X) \
  X(sm_50) X(sm_52) X(sm_53) X(sm_60) X(sm_61) X(sm_62) X(sm_70) X(sm_72) X(sm_75) X(sm_80) \
  X(sm_86) X(sm_87) X(sm_89) X(sm_90) X(sm_90a) X(sm_100) X(sm_120)
#define TANDEM_AMD_GPUS(X) \
  X(gfx900) X(gfx902) X(gfx904) X(gfx906) X(gfx908) X(gfx909) X(gfx90a) X(gfx90c) X(gfx940) \
  X(gfx941) X(gfx942) X(gfx950) X(gfx1010) X(gfx1011) X(gfx1012) X(gfx1013) X(gfx1030) \
  X(gfx1031) X(gfx1032) X(gfx1033) X(gfx1034) X(gfx1035) X(gfx1036) X(gfx1100) X(gfx1101) \
  X(gfx1102) X(gfx1103) X(gfx1150) X(gfx1151) X(gfx1200) X(gfx1201)
// clang-format on

namespace sycl::ext::oneapi::experimental {

#define TANDEM_INTEL(name) intel_gpu_##name,
#define TANDEM_NVIDIA(name) nvidia_gpu_##name,
#define TANDEM_AMD(name) amd_gpu_##name,
enum class architecture : int {
  unknown,
  x86_64,
  TANDEM_INTEL_GPUS(TANDEM_INTEL) TANDEM_NVIDIA_GPUS(TANDEM_NVIDIA) TANDEM_AMD_GPUS(TANDEM_AMD)
};
#undef TANDEM_INTEL
#undef TANDEM_NVIDIA
#undef TANDEM_AMD

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {

template <class Architecture> Architecture architecture_of(const tandem_device_info &facts) {
#define TANDEM_NVIDIA(name) {#name, Architecture::nvidia_gpu_##name},
#define TANDEM_AMD(name) {#name, Architecture::amd_gpu_##name},
  static constexpr std::pair<std::string_view, Architecture> known[] = {
      TANDEM_NVIDIA_GPUS(TANDEM_NVIDIA) TANDEM_AMD_GPUS(TANDEM_AMD)};
#undef TANDEM_NVIDIA
#undef TANDEM_AMD
  const std::string_view own = facts.architecture;
  for (const auto &[name, value] : known)
    if (own == name)
      return value;
  // NOLINTNEXTLINE(modernize-use-starts-ends-with): C++17 lacks it
  return own.substr(0, 6) == "x86-64" ? Architecture::x86_64 : Architecture::unknown;
}

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental::info::device {
TANDEM_DEVICE_DESCRIPTOR(architecture, experimental::architecture,
                         sycl::detail::architecture_of<Result>(facts));
} // namespace sycl::ext::oneapi::experimental::info::device

#undef TANDEM_INTEL_GPUS
#undef TANDEM_NVIDIA_GPUS
#undef TANDEM_AMD_GPUS
