// The planner's passes, in order.
#include "plan/plan.hpp"

#include "plan/allocate.hpp"
#include "plan/debts.hpp"
#include "plan/fuse.hpp"
#include "plan/operation.hpp"
#include "plan/schedule.hpp"
#include "plan/step_length.hpp"

#include <sstream>
#include <stdexcept>

namespace tandem::ggml {
namespace {

// Stands in until there is scratch memory. Steps compare addresses with null, and check alignment.
constexpr uintptr_t placeholder_address = uintptr_t{1} << 40;

void check_nodes(const graph &work) {
  std::vector<kernel> unused;
  for (const tensor_id id : work.nodes) {
    unused.clear();
    if (work.tensors[id].view.elements() == 0)
      continue;
    if (const refusal reason = select_kernels(node_of(work, id), unused))
      throw std::invalid_argument("cannot compute the node \"" +
                                  std::string(work.tensors[id].name) + "\": " + reason +
                                  "; ask ggml_backend_supports_op first, or use ggml's scheduler");
  }
}

/// Lists what the host takes the graph to touch. Returns the memory that only values would have
/// had.
std::vector<byte_range> list_host_memory(const value_graph &flow, plan &made) {
  std::vector<byte_range> of_values, of_residents;
  for (const tensor_id node : flow.order()) {
    made.results.push_back(flow.host_bytes(node));
    (flow.is_resident(node) ? of_residents : of_values).push_back(bytes_of(flow[node].view));
    for (const tensor_id source : flow[node].sources) {
      if (source == no_tensor || !flow.is_resident(source))
        continue;
      if (flow.position(flow[source].owner) < 0)
        made.inputs.push_back(flow.host_bytes(source));
      // Later parts of the host's graph may read the rest of it.
      of_residents.push_back(bytes_of(flow[flow[source].owner].view));
    }
  }
  made.inputs = merged(std::move(made.inputs), true);
  made.results = merged(std::move(made.results), true);
  if (!flow.source_graph().lends_memory)
    return {};

  of_residents = merged(std::move(of_residents), true);
  std::vector<byte_range> lent;
  for (byte_range rest : merged(std::move(of_values), true)) {
    for (const byte_range &taken : overlapping(of_residents, rest)) {
      lent.push_back({rest.begin, std::max(rest.begin, taken.begin)});
      rest.begin = std::min(taken.end, rest.end);
    }
    lent.push_back(rest);
  }
  return merged(std::move(lent), true);
}

/// Runs `change` on a debt's task, as on any other.
template <class Change> void change_task(generic_task &each, Change change) {
  task_work work = std::move(each);
  change(work);
  each = std::get<generic_task>(std::move(work));
}

/// The stages' own scratch memory follows the blocks.
std::vector<block_life> lives_of(std::vector<block_life> lives, std::vector<stage> &stages,
                                 std::vector<debt> &debts, const plan_limits &limits) {
  const auto touch_at = [&](int time) {
    return [&lives, time](task_work &work) {
      visit_references(work, [&](const reference &each) {
        if (const block_id id = block_at(each.address); id > 0) {
          lives[id].first = lives[id].first < 0 ? time : lives[id].first;
          lives[id].last = time;
        }
      });
    };
  };
  for (int time = 0; time < std::ssize(stages); ++time) {
    std::ranges::for_each(stages[time], touch_at(time), &task::work);
    const int64_t bytes = aligned_size(scratch_bytes(stages[time], limits));
    lives.push_back({bytes, bytes == 0 ? -1 : time, time});
  }
  for (debt &owed : debts)
    for (generic_task &each : owed.tasks)
      change_task(each, touch_at(static_cast<int>(stages.size())));
  return lives;
}

std::string_view family_of(const kernel &work, kernel_set kernels) {
  if (std::holds_alternative<tuned::matmul>(work) ||
      std::holds_alternative<tuned::f16_matmul>(work))
    return "matmul";
  if (const auto *rows = std::get_if<tuned::row_launch>(&work);
      rows && !std::holds_alternative<pipeline_bundle>(*rows->programs))
    return std::holds_alternative<top_k>(*rows->programs) ? "top-k" : "interpreter";
  if (std::holds_alternative<tuned::row_launch>(work) ||
      std::holds_alternative<tuned::row_pass>(work))
    return "rows";
  if (std::holds_alternative<tuned::attention>(work) ||
      std::holds_alternative<tuned::unmasked_attention>(work))
    return "attention";
  if (std::holds_alternative<tiled_attention>(work) &&
      (kernels == kernel_set::portable || kernels == kernel_set::fused))
    return "attention";
  if (std::holds_alternative<tuned::filter_pass>(work))
    return "filters";
  if (std::holds_alternative<tuned::visible_keys>(work))
    return "mask";
  if (std::holds_alternative<tuned::best_groups>(work))
    return "top-k";
  return std::holds_alternative<tuned::register_scan>(work) ? "scan" : "general";
}

} // namespace

plan make_plan(const graph &work, const plan_limits &limits) {
  check_nodes(work);
  plan made;
  made.kernels = limits.kernels;
  const value_graph flow(work);
  const composites groups(flow, limits);
  lowering state(flow, groups, limits, made);
  state.run();
  fuse(state.tasks, flow, limits);
  auto [debts, snapshots] = find_debts(state);

  const int block_count = state.tasks.block_count();
  std::vector<block_life> blocks(block_count);
  for (block_id id = 0; id < block_count; ++id)
    blocks[id].bytes = state.tasks.bytes_of(id);
  std::vector<stage> stages =
      schedule(with_snapshots(std::move(state.tasks).release(), std::move(snapshots)), block_count,
               flow.written(), limits);

  made.clobbered = list_host_memory(flow, made);
  uint8_t *const scratch =
      limits.scratch ? limits.scratch : reinterpret_cast<uint8_t *>(placeholder_address);
  const allocation memory = allocate(lives_of(std::move(blocks), stages, debts, limits),
                                     static_cast<int>(stages.size()), made.clobbered, scratch);
  made.scratch_bytes = memory.scratch_bytes;
  made.clobbered.push_back(byte_range::at(scratch, made.scratch_bytes));
  std::ranges::copy(flow.written(), std::back_inserter(made.clobbered));
  made.clobbered = merged(std::move(made.clobbered), true);

  std::vector<byte_range> read;
  const auto relocate = [&](task_work &each) {
    visit_references(each, [&](reference &touched) {
      const block_id id = block_at(touched.address);
      if (id > 0)
        touched.address = memory.addresses[id] + (touched.address - address_of_block(id));
      if (id != 0)
        read.push_back(touched.range());
    });
  };
  made.steps.reserve(stages.size());
  for (size_t time = 0; time < stages.size(); ++time) {
    std::ranges::for_each(stages[time], relocate, &task::work);
    append_steps(stages[time], memory.addresses[block_count + time], limits, made.steps);
  }
  note_sums(made.steps);
  for (step &each : made.steps) {
    std::ranges::sort(each.nodes, {}, [&](tensor_id node) { return flow.position(node); });
    each.nodes.erase(std::ranges::unique(each.nodes).begin(), each.nodes.end());
    for (const tensor_id node : each.nodes)
      each.multiply_adds += multiply_adds_of(node_of(work, node));
  }
  for (debt &owed : debts) {
    read.clear();
    for (generic_task &each : owed.tasks)
      change_task(each, relocate);
    owed.needs = merged(read, true);
    made.debts.push_back(std::make_shared<debt>(std::move(owed)));
  }
  return made;
}

plan plan_payment(const debt &owed, uint8_t *memory) {
  plan made;
  made.scratch_bytes = owed.bytes;
  for (const generic_task &each : owed.tasks) {
    stage own{task{each, {}}};
    made.scratch_bytes = std::max(made.scratch_bytes, owed.bytes + scratch_bytes(own, {}));
    if (!memory)
      continue;
    visit_references(own[0].work, [&](reference &touched) {
      if (block_at(touched.address) == 0)
        touched.address = memory + (touched.address - address_of_block(0));
    });
    append_steps(own, memory + owed.bytes, {}, made.steps);
  }
  return made;
}

std::vector<bool> find_residents(const graph &work) {
  const value_graph flow(work);
  std::vector<bool> found(work.tensors.size());
  for (tensor_id id = 0; id < std::ssize(found); ++id)
    found[id] = flow.is_resident(id);
  return found;
}

std::string describe(const plan &steps, const graph &work) {
  std::ostringstream text;
  text << "plan of " << steps.steps.size() << " steps for " << work.nodes.size() << " nodes, with "
       << steps.scratch_bytes << " bytes of scratch\n";
  int number = 0;
  for (const step &each : steps.steps) {
    text << "  " << ++number << ". " << family_of(each.work, steps.kernels) << ':';
    for (const tensor_id node : each.nodes)
      text << ' ' << work.tensors[node].op->name;
    if (each.nodes.empty()) {
      text << " a copy of an input\n";
      continue;
    }
    const tensor &last = work.tensors[each.nodes.back()];
    const index4 &extent = last.view.extent;
    text << " -> " << last.name << " [" << extent[0] << ", " << extent[1] << ", " << extent[2]
         << ", " << extent[3] << "]\n";
  }
  return text.str();
}

} // namespace tandem::ggml
