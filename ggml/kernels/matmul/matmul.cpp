#include "kernels/matmul/matmul.hpp"

#include "kernels/matmul/direct.hpp"
#include "kernels/matmul/launch_choice.hpp"
#include "kernels/matmul/spans.hpp"
#include "tile/packed_layout.hpp"
#include "tile/tuned_formats.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace tandem::ggml::tuned {
namespace {

constexpr std::int64_t max_tokens = 1 << 24;
constexpr std::int64_t max_blocks = 1 << 30;
constexpr std::size_t max_jobs = 8;

struct format_facts {
  std::uint32_t slice_bytes;
  std::uint32_t grid_bytes;
  element_type companion;
  bool is_light;
  bool is_quantised;
  bool takes_pooled_bytes;
};

format_facts facts_of(element_type type) {
  format_facts facts{};
  visit_format(tuned_formats{}, type, [&]<class Format>(const Format &) {
    facts = {packed_tile<Format>::slice_bytes,
             grid_bytes<Format>(),
             companion_of<Format>::type,
             is_light<Format>,
             Format::quantised,
             takes_pooled_bytes<Format>};
  });
  return facts;
}

std::int64_t columns_of(const matmul_job &job) {
  return job.input.tokens * job.routes.routes_per_token;
}

std::vector<const matmul_job *> jobs_of(const matmul &work, weight_path path) {
  std::vector<const matmul_job *> jobs;
  for (const matmul_job &job : work.jobs)
    if (job.path == path)
      jobs.push_back(&job);
  return jobs;
}

/// The jobs that one kernel for the tensor cores can take.
struct batch {
  tensor_view format; ///< One of the main matrices.
  bool is_packed;
  matmul_set set;
  bool is_alternate;
  matvec_prologue prologue;
  bool allows_bytes = true;
};

std::vector<batch> batches_of(const matmul &work) {
  std::vector<const matmul_job *> left = jobs_of(work, weight_path::packed);
  const bool is_packed = !left.empty();
  if (!is_packed)
    left = jobs_of(work, weight_path::plain);
  // A format that has a companion goes first, and takes that along.
  std::ranges::partition(left, [](const matmul_job *job) {
    return facts_of(job->weights.type).companion != job->weights.type;
  });

  std::vector<batch> batches;
  while (!left.empty()) {
    const bool is_alternate = work.is_alternate != (batches.size() % 2 == 1);
    batch &next = batches.emplace_back(
        batch{left.front()->weights, is_packed, {}, is_alternate, left.front()->prologue});
    next.prologue.copy = nullptr;
    matmul_set &set = next.set;
    set.routes = table_of(*left.front(), work.has_settled_routes);
    set.input = activations_of(*left.front());
    set.grid = left.front()->weights.grid;
    set.grid_bytes = is_packed ? facts_of(next.format.type).grid_bytes : 0;
    matmul_part *unused = set.parts;
    const auto take = [&](element_type type) {
      std::erase_if(left, [&](const matmul_job *job) {
        if (job->weights.type != type || unused == std::end(set.parts))
          return false;
        set.first_block_pairs[unused - set.parts] = set.block_pairs;
        *unused++ = part_of(*job, set.block_pairs);
        set.block_pairs += block_pairs_of(*job);
        next.allows_bytes &= is_packed && job->may_round_to_bytes && facts_of(type).is_quantised;
        if (job->prologue.copy)
          batches.front().prologue.copy = job->prologue.copy;
        if (job->finish.has_rope) {
          set.rope = job->rope;
          set.head_size = divisor(job->rope.terms.head_size);
        }
        return true;
      });
    };
    take(next.format.type);
    set.main_block_pairs = set.block_pairs;
    // Routes take all the groups in turn, and leave none for a second format.
    if (is_packed && !set.routes.exists())
      take(facts_of(next.format.type).companion);
  }
  return batches;
}

std::optional<matvec_shape> matvec_of(const batch &one, const device_facts &device) {
  if (!one.is_packed)
    return std::nullopt;
  const auto slot_bytes = [](element_type type) {
    return 2 * tile_slices * facts_of(type).slice_bytes;
  };
  return choose_matvec(
      one.set, one.prologue,
      {slot_bytes(one.format.type), slot_bytes(one.set.block_pairs > one.set.main_block_pairs
                                                   ? facts_of(one.format.type).companion
                                                   : one.format.type)},
      one.is_alternate, device);
}

/// All batches share their shared tiles, so each leaves room for the largest grid.
matmul_shape matmul_of(const batch &one, std::span<const batch> all, const device_facts &device) {
  std::uint32_t grid_room = 0;
  for (const batch &other : all)
    grid_room = std::max(grid_room, other.set.grid_bytes);
  const weight_kind weights = !one.is_packed                       ? weight_kind::plain
                              : facts_of(one.format.type).is_light ? weight_kind::light
                                                                   : weight_kind::heavy;
  return choose_matmul(one.set, weights, grid_room, std::ranges::all_of(all, &batch::allows_bytes),
                       device);
}

bool takes_matvec(const std::vector<batch> &batches, const device_facts &device) {
  return std::ranges::all_of(batches,
                             [&](const batch &one) { return matvec_of(one, device).has_value(); });
}

bool norms_many(const matmul_job &job) { return job.prologue.norm.exists && job.input.tokens > 1; }

bool needs_matvec(const matmul_job &job) {
  return job.routes.shares || (job.prologue.exists() && !norms_many(job));
}

bool suits_matvec(const matmul_job &job, const device_facts &device) {
  const matvec_prologue &prologue = job.prologue;
  if (job.routes.shares &&
      (!job.routes.has_input_per_route || job.input.norm_weight || prologue.stores_choice()))
    return false;
  if (prologue.norm.exists && job.routes.exists)
    return false;
  if (prologue.choice.ranks_soft_maximum())
    return false;
  return job.path == weight_path::spans
             ? has_span_kernels(job, device) && suits_integer_matvec(job, device)
             : job.path == weight_path::packed && takes_matvec(batches_of({{job}}), device);
}

/// Where a launch's scratch lies, in bytes. The shared tiles come first; all batches share them.
struct scratch_layout {
  std::int64_t scales_at;
  std::int64_t columns_at;
  std::int64_t routes_at;
  std::int64_t blocks_at;
  std::int64_t partials_at;
  std::int64_t bytes;

  scratch_layout(const matmul_set &set, const matmul_shape &shape) {
    const std::int64_t columns = std::int64_t{shape.token_blocks} * shape.columns;
    const std::int64_t float_bytes = sizeof(float);
    scales_at = columns * set.input.tiles() * tile_k * 2;
    columns_at = scales_at + columns * float_bytes;
    routes_at = columns_at + columns * std::int64_t{sizeof(std::uint32_t)};
    blocks_at = routes_at + columns * std::int64_t{sizeof(std::uint32_t)};
    // A column's sums start on a cache line.
    partials_at =
        blocks_at + divide_up(shape.token_blocks, 16U) * std::int64_t{16 * sizeof(route_block)};
    bytes = partials_at;
    if (shape.splits > 1)
      bytes +=
          float_bytes * shape.used_columns(set) * shape.splits * set.block_pairs * block_pair_rows;
  }
};

/// A batch prepares the input, unless the one before has it in the same form.
void multiply_many(stream &stream, const batch &one, std::span<const batch> all,
                   std::uint8_t *scratch) {
  const matmul_shape shape = matmul_of(one, all, stream.facts());
  const scratch_layout layout(one.set, shape);
  const matmul_scratch memory{scratch,
                              reinterpret_cast<float *>(scratch + layout.scales_at),
                              reinterpret_cast<route_block *>(scratch + layout.blocks_at),
                              reinterpret_cast<std::uint32_t *>(scratch + layout.columns_at),
                              reinterpret_cast<std::uint32_t *>(scratch + layout.routes_at),
                              reinterpret_cast<float *>(scratch + layout.partials_at)};
  const auto is_pooled = [&](const batch &each) {
    return shape.takes_bytes && facts_of(each.format.type).takes_pooled_bytes;
  };
  const bool is_first = &one == &all.front();
  if (is_first && one.set.routes.exists())
    sort_routes(stream.queue(), one.set, shape, memory);
  if (is_first || is_pooled(one) != is_pooled(*std::prev(&one)))
    write_shared_tiles(stream.queue(), one.set, one.prologue, shape, memory, is_pooled(one));
  if (one.is_packed)
    visit_format(tuned_formats{}, one.format.type, [&]<class Format>(const Format &) {
      format_kernels<Format>::matmul(stream.queue(), one.set, shape, memory);
    });
  else
    multiply_plain(stream.queue(), one.format, one.set, shape, memory);
  if (shape.splits > 1)
    join_splits(stream.queue(), one.set, shape, memory, /*are_scaled=*/!one.is_packed);
}

epilogue_summary summary_of(const matmul_job &job, std::uint32_t run) {
  const epilogue &work = job.finish;
  const activation &function = work.function;
  const bool has_row_residual =
      work.residual.data && !work.residual.is_scalar && !work.residual.is_per_expert;
  const std::array terms{work.bias, work.gate_bias, work.factor,
                         has_row_residual ? epilogue_operand{} : work.residual};
  const bool has_terms =
      work.late_scale != 1 || std::ranges::any_of(terms, &epilogue_operand::data);
  const bool is_plain_gate = function.kind == activation::form::swish &&
                             function.limit == unlimited && work.gate_limit == unlimited &&
                             !work.lifts_gate && !has_row_residual;
  const bool is_plain = !has_terms && !work.squares && !work.has_rope && !work.stores_f16 &&
                        !work.destination_rows &&
                        (work.is_gated ? is_plain_gate : !function.exists());
  return {{work.scale, function.linear, function.limit, function.cubic, work.gate_limit,
           function.kind, work.squares, work.is_gated, work.lifts_gate, work.has_rope,
           job.rope.terms.split_halves, work.stores_f16, is_plain},
          work.destination,
          work.destination_stride * (work.stores_f16 ? 2 : 4),
          has_row_residual ? work.residual.data : nullptr,
          work.residual.stride,
          work.is_gated ? 0 : run * row_block_size,
          work.destination_rows ? work.index_limit : ~0U,
          has_terms,
          std::ranges::any_of(terms, [](const epilogue_operand &each) {
            return each.stride != 0 && !each.is_per_expert;
          })};
}

} // namespace

matmul_part part_of(const matmul_job &job, std::uint32_t first_block_pair) {
  std::uint32_t run = 1;
  if (job.finish.is_gated)
    run = block_pairs_of(job);
  else if (job.finish.has_rope && job.rope.terms.split_halves)
    run = job.rope.terms.head_size / block_pair_rows;
  const std::int64_t to_gate = reinterpret_cast<std::intptr_t>(job.gate_weights) -
                               reinterpret_cast<std::intptr_t>(job.weights.data);
  return {job.weights.data,
          job.finish.is_gated ? to_gate : run * row_block_size * job.weights.stride[1],
          static_cast<std::uint64_t>(job.weights.stride[2]),
          first_block_pair,
          divisor(run),
          summary_of(job, run),
          job.finish};
}

std::uint32_t block_pairs_of(const matmul_job &job) {
  return divide_up(static_cast<std::uint32_t>(job.weights.extent[1]),
                   job.finish.is_gated ? row_block_size : block_pair_rows);
}

activations activations_of(const matmul_job &job) {
  return {job.input.data,
          job.input.stride,
          job.input.norm_weight,
          job.input.norm_epsilon,
          static_cast<std::uint32_t>(columns_of(job)),
          static_cast<std::uint32_t>(job.weights.extent[0])};
}

route_table table_of(const matmul_job &job, bool is_settled) {
  const routing &routes = job.routes;
  const auto per_token = static_cast<std::uint32_t>(routes.routes_per_token);
  return {routes.expert_ids,
          routes.id_stride,
          divisor(per_token),
          divisor(routes.has_input_per_route ? 1 : per_token),
          static_cast<std::uint32_t>(job.weights.extent[2]),
          routes.exists,
          is_settled || routes.expert_ids == nullptr,
          divisor(routes.shares ? per_token : 1),
          routes.shares,
          routes.share_stride};
}

bool has_plain_floats(const matmul_job &job) {
  const tensor_view &weights = job.weights;
  const auto four = static_cast<std::size_t>(4 * float_bytes(weights.type));
  return is_among(format_list<f32, f16, bf16>{}, weights.type) &&
         is_aligned(weights.data, 0, four) && weights.stride[1] % four == 0;
}

bool serves(const matmul_job &job, const device_facts &device) {
  const auto &[k, rows, experts, stacks] = job.weights.extent;
  if (stacks != 1 || k == 0 || k % 4 != 0 || k > max_tokens || columns_of(job) > max_tokens ||
      experts > max_experts || !is_aligned(job.input.data, job.input.stride) ||
      job.weights.stride[0] != block_of(job.weights.type).bytes)
    return false;
  if (needs_matvec(job) && !suits_matvec(job, device))
    return false;
  if (norms_many(job) && (job.path != weight_path::packed || job.routes.exists ||
                          job.input.tokens <= most_matvec_tokens || k > longest_first_norm))
    return false;
  if (job.path == weight_path::direct)
    return !job.routes.exists && experts == 1 &&
           (rows + block_pair_rows) * columns_of(job) < max_blocks;
  if (job.path == weight_path::spans)
    return has_span_kernels(job, device) &&
           divide_up<std::int64_t>(rows, block_pair_rows) * (columns_of(job) / 4 + 3 * experts) <
               max_blocks / 2;
  return can_pack({job.weights.data, job.weights.type, rows, k}) && is_aligned(job.weights.data) &&
         rows / block_pair_rows * (columns_of(job) / 32 + experts) < max_blocks &&
         device.local_memory_bytes >= static_cast<int>(matmul_shape::local_bytes(32) +
                                                       facts_of(job.weights.type).grid_bytes);
}

bool can_apply_rope(const rope_terms &rope, std::int64_t rows) {
  return rope.choice == position_choice::single && rope.skipped_pairs == 0 &&
         rope.head_size % 4 == 0 && rows % rope.head_size == 0 &&
         (!rope.split_halves ||
          (2 * rope.rotated_pairs == rope.head_size && rope.head_size % block_pair_rows == 0));
}

bool can_join(const matmul &work, const matmul_job &job, const device_facts &device) {
  const auto suits = [&](const matmul_job &other) {
    const bool shares_input = other.input == job.input && other.routes == job.routes &&
                              other.prologue.norm == job.prologue.norm &&
                              other.prologue.choice.exists() == job.prologue.choice.exists() &&
                              other.weights.extent[0] == job.weights.extent[0] &&
                              other.weights.extent[2] == job.weights.extent[2];
    const int direct_ones = (other.path == weight_path::direct) + (job.path == weight_path::direct);
    return (shares_input || direct_ones == 2) && (other.path == job.path || direct_ones == 1) &&
           (!other.finish.has_rope || !job.finish.has_rope || other.rope == job.rope) &&
           (!other.prologue.copy || !job.prologue.copy);
  };
  if (work.jobs.size() >= max_jobs || !std::ranges::all_of(work.jobs, suits) ||
      (job.path == weight_path::direct && std::ssize(jobs_of(work, job.path)) >= max_direct_jobs))
    return false;
  if (!needs_matvec(job))
    return true;
  // More rows could leave a matvec no room.
  matmul joined = work;
  joined.jobs.push_back(job);
  return takes_matvec(batches_of(joined), device);
}

bool wants_alternate_successor(const matmul &work, const device_facts &device) {
  const std::vector<batch> batches = batches_of(work);
  return jobs_of(work, weight_path::direct).empty() && !batches.empty() &&
         !batches.back().is_alternate && takes_matvec(batches, device);
}

std::int64_t scratch_bytes(const matmul &work, const device_facts &device) {
  const std::vector<batch> batches = batches_of(work);
  const std::vector<const matmul_job *> spans = jobs_of(work, weight_path::spans);
  std::int64_t bytes = spans.empty() ? 0 : span_scratch_bytes(*spans.front(), device);
  if (!takes_matvec(batches, device))
    for (const batch &one : batches)
      bytes = std::max(bytes, scratch_layout(one.set, matmul_of(one, batches, device)).bytes);
  return bytes;
}

void enqueue(stream &stream, const matmul &work, void *scratch) {
  const std::vector<batch> batches = batches_of(work);
  const bool few_tokens = takes_matvec(batches, stream.facts());
  for (const batch &one : batches) {
    if (auto shape = matvec_of(one, stream.facts()); shape && few_tokens) {
      shape->form = choose_form(work, one.set, stream.facts());
      if (&one == &batches.back())
        shape->successor = choose_head_start(work, *shape, stream.facts());
      visit_format(tuned_formats{}, one.format.type, [&]<class Format>(const Format &) {
        format_kernels<Format>::matvec(stream.queue(), one.set, *shape, one.prologue);
      });
    } else {
      multiply_many(stream, one, batches, static_cast<std::uint8_t *>(scratch));
    }
  }
  if (const std::vector<const matmul_job *> spans = jobs_of(work, weight_path::spans);
      !spans.empty())
    enqueue_spans(stream, spans, static_cast<std::uint8_t *>(scratch));
  if (const std::vector<const matmul_job *> direct = jobs_of(work, weight_path::direct);
      !direct.empty())
    enqueue_direct(stream, direct);
}

} // namespace tandem::ggml::tuned
