#include "plan/variants.hpp"

#include "kernels/scan/chunked_scan.hpp"
#include "plan/operation.hpp"

#include <map>

namespace tandem::ggml {
namespace {

// Each range that has kernels of its own holds one of these.
constexpr std::array<int64_t, 9> token_counts{1, 2, 8, 16, 48, 96, 256, 512, 2048};
constexpr std::array<int64_t, 2> cache_lengths{256, 8192};

/// What decides a step's kernels, besides the number of tokens. Empty if it has no variants.
struct kind_of {
  using kind = std::vector<int64_t>;

  kind operator()(const auto & /*work*/) const { return {}; }
  kind operator()(const tuned::matmul &work) const {
    kind made;
    for (const tuned::matmul_job &job : work.jobs)
      made.insert(made.end(), {static_cast<int64_t>(job.weights.type), job.weights.extent[0],
                               job.weights.extent[1], job.weights.extent[2]});
    return made;
  }
  kind operator()(const generic_attention &op) const {
    return {static_cast<int64_t>(op.keys.type), static_cast<int64_t>(op.values.type),
            op.keys.extent[0], op.values.extent[0], op.queries.extent[2]};
  }
  kind operator()(const tuned::attention &work) const { return (*this)(work.op); }
  kind operator()(const tiled_attention &work) const { return (*this)(work.op); }
  kind operator()(const tuned::register_scan &work) const {
    return {static_cast<int64_t>(work.op.rule), work.op.keys.extent[0], work.op.decays.extent[0]};
  }
};

/// Adds a step's variants for one number of tokens.
struct add_variants {
  int64_t tokens;
  const plan_limits &limits;
  std::vector<step> &steps;

  void operator()(const auto & /*work*/) const {}

  void operator()(tuned::matmul work) const {
    for (tuned::matmul_job &job : work.jobs) {
      job.input.tokens = tokens;
      job.routes.shares = nullptr;
      job.prologue = {};
      if (!serves(job, limits.device))
        return;
    }
    add(work);
    // Which norms are fused depends on the tokens.
    for (tuned::matmul_job &job : work.jobs)
      job.prologue.norm.exists = true;
    if (std::ranges::all_of(work.jobs, [&](const auto &job) { return serves(job, limits.device); }))
      add(std::move(work));
  }

  void operator()(generic_attention op) const {
    op.queries.extent[1] = op.output.extent[2] = tokens;
    for (tensor_view *each : {&op.queries, &op.keys, &op.values, &op.mask, &op.output})
      each->extent[3] = 1;
    for (const int64_t length : cache_lengths) {
      op.keys.extent[1] = op.values.extent[1] = length;
      tuned::attention work{.op = op, .has_single_rows = !limits.has_tensor_cores()};
      if (!limits.fuses() || !serves(work, limits.device)) {
        add(tiled_attention{op, nullptr});
        continue;
      }
      add(work);
      if (uses_visible_keys(work, limits.device))
        add(tuned::visible_keys{op.mask});
      work.prologue.parts[head_prologue::queries].source =
          reinterpret_cast<const float *>(op.queries.data);
      if (takes_prologue(work, limits.device))
        add(work);
    }
  }
  void operator()(const tuned::attention &work) const { (*this)(work.op); }
  void operator()(const tiled_attention &work) const { (*this)(work.op); }

  void operator()(tuned::register_scan work) const {
    work.op.output.extent[2] = tokens;
    work.is_chunked = limits.has_tensor_cores() && tuned::suits_chunks(work.op, limits.device);
    if (serves(work, limits.device))
      add(work);
  }

private:
  void add(kernel work) const { steps.push_back({std::move(work), nullptr, {}}); }
};

std::vector<kernel> row_kernels_of_every_form() {
  std::vector<kernel> forms;
  for (const int64_t columns : {128, 4096})
    forms.emplace_back(tuned::row_pass{.input = {nullptr, 1, columns, columns}});
  const auto add = [&](uint32_t width) -> pipeline_bundle & {
    const auto programs = std::make_shared<row_programs>();
    forms.emplace_back(tuned::row_launch{programs});
    auto &next = programs->emplace<pipeline_bundle>();
    next.groups = 1;
    next.width = width;
    return next;
  };
  for (const uint32_t width : {1U, pipeline_bundle::middle_width, pipeline_bundle::max_width})
    add(width);
  add(1).rope_count = 1;
  add(1).only_turns_heads = true;
  add(1).is_irregular = true;
  add(1).writes_caches = true;
  add(pipeline_bundle::middle_width).has_series = true;
  add(pipeline_bundle::middle_width).has_pairs = true;
  forms.emplace_back(tuned::row_launch{std::make_shared<row_programs>(top_k{.rows = 1})});
  return forms;
}

} // namespace

bool serves_sequences(const graph &work) {
  const auto updates_cache = [&](tensor_id node) {
    const tensor &owner = work.tensors[work.tensors[node].owner];
    return work.tensors[node].op->select && !owner.op && owner.is_unmarked;
  };
  return std::ranges::any_of(work.tensors, &tensor::is_weight) &&
         std::ranges::any_of(work.nodes, updates_cache);
}

std::vector<std::vector<step>> variant_finder::find_new(const plan &made,
                                                        const plan_limits &limits) {
  const bool is_first = m_seen.empty();
  // Each family of kernels gets a list for each number of tokens.
  std::map<std::pair<size_t, int64_t>, std::vector<step>> lists;
  for (const step &each : made.steps) {
    const std::vector<int64_t> kind = std::visit(kind_of{}, each.work);
    if (m_seen.insert(kind).second)
      for (const int64_t tokens : token_counts)
        std::visit(add_variants{tokens, limits, lists[{each.work.index(), tokens}]}, each.work);
  }

  std::vector<std::vector<step>> found;
  for (auto &[key, steps] : lists)
    if (!steps.empty())
      found.push_back(std::move(steps));
  // Row programs change their form with the tokens, and with what fuses.
  if (is_first && limits.fuses())
    for (kernel &rows : row_kernels_of_every_form())
      found.push_back({{std::move(rows), nullptr, {}}});
  return found;
}

} // namespace tandem::ggml
