// Two rows whose elements take turns in memory, as the halves of RoPE's pairs do, become one.
#include "plan/fuse.hpp"
#include "program/assemble.hpp"

namespace tandem::ggml {
namespace {

/// Nothing unless the access steps evenly through both rows, or is the same in both.
std::optional<access> interleaved(access memory, int64_t length) {
  const auto [along, across, second, third] = memory.stride;
  const bool is_scalar = memory.length == 1;
  if (memory.indices || memory.index_limit != 0 || memory.repeats != 1 ||
      (is_scalar ? across != 0 : memory.length != length || (across != 0 && along != 2 * across)))
    return std::nullopt;
  memory.stride = {across != 0 ? across : along, second, third, 0};
  if (is_scalar)
    return memory;
  memory.length *= 2;
  memory.repeats = across != 0 ? 1 : 2;
  memory.is_aligned =
      across == 1 && memory.length % 4 == 0 &&
      tuned::is_aligned(memory.data, second | third, size_t{4} * memory.block_bytes);
  return memory;
}

} // namespace

void fusion::interleave_rows(int index) const {
  const auto *found = tasks.get<row_expression>(index);
  if (!found || found->extent[1] != 2 || found->accesses.back().stride[1] != 1)
    return;
  row_expression made = *found;
  made.extent = {2 * found->extent[0], found->extent[2], found->extent[3], 1};
  for (term &each : made.terms) {
    if (each.op != opcode::map && each.op != opcode::load && each.op != opcode::store)
      return;
    each.length *= each.is_scalar ? 1 : 2;
  }
  for (access &each : made.accesses) {
    const std::optional<access> both = interleaved(each, found->extent[0]);
    if (!both)
      return;
    each = *both;
  }
  if (pipeline_bundle trial; assemble(made, limits.for_rows(), trial) && !trial.is_irregular)
    tasks.merge(index, std::move(made), {});
}

} // namespace tandem::ggml
