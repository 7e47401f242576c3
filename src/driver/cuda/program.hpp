#pragma once

#include "driver/architecture_limit.hpp"
#include "driver/cuda/context.hpp"

namespace tandem::driver::cuda {

/// The newest PTX, up to `limit`, that a card of this architecture runs, or null.
const tandem_image *best_image(const tandem_kernel &kernel, uint32_t architecture,
                               ptx_target limit);

class program final : public driver::program {
public:
  /// Has the driver compile the image.
  program(context &card, const tandem_kernel &kernel, const tandem_image &image);

  uint64_t max_group_size() const override { return m_max_threads; }
  uint64_t max_local_bytes() const override { return m_max_dynamic_bytes; }
  extent range_group(const extent &global_size) const override;
  uintptr_t native_handle(tandem_native_kind kind) const override {
    return kind == TANDEM_NATIVE_KERNEL ? as_bits(m_function) : as_bits(m_module.get());
  }

  bool starts_early() const { return m_starts_early; }

  /// The function, set up for a launch with so much local memory. The context is current.
  function_handle prepare(uint64_t local_bytes) const;
  /// What a launch asks for. In imitation, it takes the same share of a unit as on the other card.
  uint64_t occupied_bytes(uint64_t local_bytes) const;

private:
  struct unload_module {
    context *card;
    void operator()(module_handle code) const { card->reenter().module_unload(code); }
  };

  uint64_t query(function_attribute attribute) const;

  context &m_context;
  std::unique_ptr<native_module, unload_module> m_module;
  function_handle m_function = nullptr;
  uint64_t m_max_threads;
  uint64_t m_static_bytes;
  uint64_t m_max_dynamic_bytes;
  bool m_starts_early = false;
  mutable std::atomic<bool> m_carved_out = false;
};

} // namespace tandem::driver::cuda
