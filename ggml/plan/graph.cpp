#include "plan/graph.hpp"

#include <functional>
#include <string_view>

namespace tandem::ggml {
namespace {

// Everything of a tensor that a plan depends on, with no padding between.
struct tensor_key {
  uint64_t previous;
  const void *data;
  const void *op;
  index4 extent, stride;
  op_parameters parameters;
  std::array<tensor_id, max_sources> sources;
  tensor_id owner;
  int uses;
  element_type type;
  bool is_output, may_pack;
  uint8_t usage;
};
static_assert(std::has_unique_object_representations_v<tensor_key>);

uint64_t hash_bytes(const void *bytes, size_t count) {
  return std::hash<std::string_view>{}({static_cast<const char *>(bytes), count});
}

} // namespace

std::vector<int> count_reads(const graph &work) {
  std::vector<int> reads(work.tensors.size());
  for (const tensor &each : work.tensors)
    for (const tensor_id source : each.sources)
      if (source != no_tensor)
        ++reads[source];
  return reads;
}

uint64_t fingerprint(const graph &work) {
  uint64_t hash = hash_bytes(work.nodes.data(), work.nodes.size() * sizeof(tensor_id));
  for (const tensor &each : work.tensors) {
    const tensor_key key{hash,
                         each.view.data,
                         each.op,
                         each.view.extent,
                         each.view.stride,
                         each.parameters,
                         each.sources,
                         each.owner,
                         each.uses,
                         each.view.type,
                         each.is_output,
                         each.may_pack,
                         static_cast<uint8_t>(each.is_weight + 2 * each.is_unmarked)};
    hash = hash_bytes(&key, sizeof key);
  }
  return hash;
}

} // namespace tandem::ggml
