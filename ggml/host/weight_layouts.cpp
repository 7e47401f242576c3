#include "host/weight_layouts.hpp"

#include <algorithm>
#include <utility>

namespace tandem::ggml {
namespace {

const byte_range &range_of(const byte_range &bytes) { return bytes; }
byte_range range_of(const tuned::weight_matrix &matrix) { return weight_layouts::bytes_of(matrix); }

// Removes each entry that overlaps the bytes, after `visit` has returned for it.
template <class Map, class Visit> void remove_overlaps(Map &map, byte_range bytes, Visit visit) {
  for (auto entry = map.upper_bound(bytes.begin);
       entry != map.end() && range_of(entry->second).overlaps(bytes); entry = map.erase(entry))
    visit(entry->second);
}

} // namespace

weight_layouts::weight_layouts(std::function<bool(const tuned::weight_matrix &)> pack,
                               rewrite unpack, std::function<void()> changing)
    : m_pack(std::move(pack)), m_unpack(std::move(unpack)), m_changing(std::move(changing)) {}

byte_range weight_layouts::bytes_of(const tuned::weight_matrix &matrix) {
  const block_size block = block_of(matrix.type);
  return byte_range::at(matrix.data, matrix.rows * (matrix.k / block.elements) * block.bytes);
}

bool weight_layouts::may_pack(const byte_range &bytes) const {
  const auto next = m_plain.upper_bound(bytes.begin);
  return next == m_plain.end() || !next->second.overlaps(bytes);
}

bool weight_layouts::pack(const tuned::weight_matrix &matrix) {
  const byte_range bytes = bytes_of(matrix);
  if (const auto found = m_packed.find(bytes.end); found != m_packed.end()) {
    const tuned::weight_matrix &known = found->second;
    if (known.data == matrix.data && known.type == matrix.type && known.k == matrix.k &&
        known.taps == matrix.taps)
      return true;
  }
  restore(bytes);
  m_changing();
  if (!may_pack(bytes) || !m_pack(matrix)) {
    keep_plain(bytes);
    return false;
  }
  m_packed.emplace(bytes.end, matrix);
  return true;
}

const tuned::weight_matrix *weight_layouts::packed_around(const byte_range &bytes) const {
  const auto found = m_packed.upper_bound(bytes.begin);
  const bool holds = found != m_packed.end() && bytes_of(found->second).begin <= bytes.begin &&
                     bytes.end <= found->first;
  return holds ? &found->second : nullptr;
}

void weight_layouts::restore(const byte_range &bytes) {
  remove_overlaps(m_packed, bytes, [&](const tuned::weight_matrix &matrix) {
    m_changing();
    m_unpack(matrix);
    const byte_range whole = bytes_of(matrix);
    const bool is_partial = bytes.begin > whole.begin || bytes.end < whole.end;
    if (is_partial && !m_disturbed.emplace(whole.end, whole).second)
      m_plain.emplace(whole.end, whole);
  });
}

void weight_layouts::keep_plain(const byte_range &bytes) {
  if (bytes.begin == bytes.end)
    return;
  restore(bytes);
  byte_range merged = bytes;
  remove_overlaps(m_plain, bytes, [&](const byte_range &known) {
    merged = {std::min(merged.begin, known.begin), std::max(merged.end, known.end)};
  });
  m_plain.emplace(merged.end, merged);
}

void weight_layouts::forget(const byte_range &bytes) {
  remove_overlaps(m_packed, bytes, [&](const tuned::weight_matrix &) { m_changing(); });
  remove_overlaps(m_plain, bytes, [](const byte_range &) {});
  remove_overlaps(m_disturbed, bytes, [](const byte_range &) {});
}

} // namespace tandem::ggml
