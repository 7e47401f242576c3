#pragma once

#include "driver/cuda/context.hpp"

namespace tandem::driver::cuda {

class stream final : public driver::stream {
public:
  explicit stream(context &card);
  /// A stream that stays the program's.
  stream(context &card, stream_handle handle)
      : m_context(card), m_stream(handle), m_is_own(false) {}
  ~stream() override;

  void enqueue(const operation &work) override;
  void replay(const driver::graph &recorded) override;
  std::shared_ptr<driver::marker> record(bool timed) override;
  void wait_for(const driver::marker &point) override;
  void drain() override;
  uintptr_t native_handle() override { return m_context.reenter(), as_bits(m_stream); }

  /// Captures the operations on a stream of its own. Null if one of them needs the host's help.
  static std::unique_ptr<driver::graph> build_graph(context &card,
                                                    std::span<const operation> operations);

private:
  void enqueue_launch(const launch &work);
  void launch_part(const launch &work, tandem_frame &frame, const std::array<uint32_t, 3> &groups);
  graph_handle capture(std::span<const operation> operations);

  context &m_context;
  stream_handle m_stream = nullptr;
  bool m_is_own = true;
  bool m_allows_early_starts = true;
  bool m_after_kernel = false; // only a kernel can release its successor early
};

} // namespace tandem::driver::cuda
