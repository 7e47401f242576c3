#include "driver/cuda/program.hpp"

#include "base/arithmetic.hpp"
#include "driver/cuda/early_start.hpp"
#include "driver/group_shape.hpp"
#include "driver/image.hpp"

#include <algorithm>
#include <bit>

namespace tandem::driver::cuda {
namespace {

constexpr uint64_t modest_bytes = 16 << 10;

module_handle compile(context &card, const tandem_kernel &kernel, const tandem_image &image,
                      const std::string &code) {
  std::string log(16 << 10, '\0');
  std::array options{jit_option::error_log, jit_option::error_log_bytes};
  std::array<void *, 2> values{log.data(), std::bit_cast<void *>(log.size() - 1)};
  const api &calls = card.enter();
  module_handle compiled = nullptr;
  const result outcome =
      calls.module_load(&compiled, code.c_str(), options.size(), options.data(), values.data());
  if (outcome != success && outcome != deinitialized)
    throw error(TANDEM_ERROR_BUILD, "CUDA could not load the ", image_target(image),
                " code of kernel ", kernel.name, ": ", calls.explain(outcome),
                log.front() == '\0' ? "" : "\n", log.c_str());
  return compiled;
}

} // namespace

const tandem_image *best_image(const tandem_kernel &kernel, uint32_t architecture,
                               ptx_target limit) {
  const tandem_image *best = nullptr;
  ptx_target best_target{};
  for (const tandem_image *image : std::span(kernel.images, kernel.image_count)) {
    const auto target = parse_ptx_target(image_target(*image));
    if (!is_ptx(image->format) || !target || *target > limit)
      continue;
    const bool runs =
        target->exact ? target->architecture == architecture : target->architecture <= architecture;
    if (runs && *target > best_target) {
      best = image;
      best_target = *target;
    }
  }
  return best;
}

program::program(context &card, const tandem_kernel &kernel, const tandem_image &image)
    : m_context(card), m_module(nullptr, {&card}) {
  std::string code = image_code(image);
  if (parse_ptx_target(image_target(image)) >=
      ptx_target{first_architecture_with_early_start, false})
    m_starts_early = (kernel.traits & TANDEM_KERNEL_STARTS_EARLY) != 0;
  else if (card.limits().newest_code.architecture >= first_architecture_with_early_start)
    m_starts_early = enable_early_start(code);
  m_module.reset(compile(card, kernel, image, code));

  const api &calls = card.calls();
  const std::string entry(image_entry(image));
  calls.check(calls.module_function(&m_function, m_module.get(), entry.c_str()),
              "finding a kernel's entry");
  m_max_threads = std::max<uint64_t>(query(function_attribute::max_threads_per_block), 1);

  // A launch's local memory follows the kernel's own, at its alignment.
  m_static_bytes = round_up(query(function_attribute::static_shared_bytes), TANDEM_LOCAL_ALIGNMENT);
  m_max_dynamic_bytes = std::max(card.limits().shared_bytes, m_static_bytes) - m_static_bytes;
}

uint64_t program::query(function_attribute attribute) const {
  const api &calls = m_context.calls();
  int value = 0;
  calls.check(calls.function_query(&value, attribute, m_function), "querying a kernel");
  return value;
}

// Blocks of 256, but smaller ones where those would leave multiprocessors without work.
extent program::range_group(const extent &global_size) const {
  const card_limits &limits = m_context.limits();
  const uint64_t total = global_size[0] * global_size[1] * global_size[2];
  const uint64_t items = std::clamp<uint64_t>(total / limits.multiprocessors, 64, 256);
  return shape_group(global_size, std::bit_floor(std::min(items, m_max_threads)), limits.block);
}

uint64_t program::occupied_bytes(uint64_t local_bytes) const {
  const card_limits &limits = m_context.limits();
  if (limits.real_shared_bytes == limits.shared_bytes ||
      m_static_bytes + local_bytes <= modest_bytes)
    return local_bytes;
  constexpr uint64_t reserved = 1024; // by the driver, for each block
  const uint64_t taken = m_static_bytes + local_bytes + reserved;
  return taken * (limits.real_shared_bytes + reserved) / (limits.shared_bytes + reserved) -
         reserved - m_static_bytes;
}

// A kernel with little local memory keeps the driver's defaults, and so its first-level cache. All
// others ask for the same split of that cache, which lets them share a multiprocessor. Pascal
// has no split, and no limit to raise.
function_handle program::prepare(uint64_t local_bytes) const {
  if (m_static_bytes + local_bytes > modest_bytes && !m_carved_out.load() &&
      m_context.limits().architecture >= 70) {
    const api &calls = m_context.calls();
    calls.check(
        calls.function_set(m_function, function_attribute::max_dynamic_shared_bytes,
                           static_cast<int>(m_context.limits().real_shared_bytes - m_static_bytes)),
        "raising a kernel's limit of local memory");
    calls.check(calls.function_set(m_function, function_attribute::preferred_carve_out,
                                   carve_out_all_shared),
                "setting a kernel's share of the cache");
    m_carved_out = true;
  }
  return m_function;
}

} // namespace tandem::driver::cuda
