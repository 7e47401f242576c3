// Which weights of a device are in the tile layout, and which must never be.
#pragma once

#include "plan/layout.hpp"
#include "tile/packed_layout.hpp"

#include <functional>
#include <map>

namespace tandem::ggml {

class weight_layouts {
public:
  using rewrite = std::function<void(const tuned::weight_matrix &)>;

  /// `pack` declines a matrix whose weights do not suit the tuned kernels. `changing` is called
  /// before any weight's layout changes, since that makes plans stale.
  weight_layouts(std::function<bool(const tuned::weight_matrix &)> pack, rewrite unpack,
                 std::function<void()> changing);

  bool may_pack(const byte_range &bytes) const;

  /// Brings the matrix into the tile layout, if it is not there yet. If it is declined, it stays
  /// plain for good.
  bool pack(const tuned::weight_matrix &matrix);
  /// The packed matrix that holds all of the bytes, or null.
  const tuned::weight_matrix *packed_around(const byte_range &bytes) const;
  /// Gives every weight that overlaps the bytes ggml's layout, until a plan next wants tiles. The
  /// second time that only a part of one is touched, as in a cache of experts, that is for good.
  void restore(const byte_range &bytes);
  /// As `restore`, but for good: a weight that both kinds of kernel read would flip at each run.
  void keep_plain(const byte_range &bytes);
  /// For a whole buffer whose contents are lost.
  void forget(const byte_range &bytes);

  static byte_range bytes_of(const tuned::weight_matrix &matrix);

private:
  std::function<bool(const tuned::weight_matrix &)> m_pack;
  rewrite m_unpack;
  std::function<void()> m_changing;
  // These hold ranges by their ends, and the first two disjoint ones.
  std::map<uintptr_t, tuned::weight_matrix> m_packed;
  std::map<uintptr_t, byte_range> m_plain;
  std::map<uintptr_t, byte_range> m_disturbed; ///< Once, in part.
};

} // namespace tandem::ggml
