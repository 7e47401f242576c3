#include "plan/fusions.hpp"
#include "plan/token_rows.hpp"

namespace tandem::ggml {
namespace {

constexpr int32_t descending = 1;

struct router_match {
  tensor_id norm = no_tensor;    ///< RMS_NORM
  tensor_id normed = no_tensor;  ///< MUL
  tensor_id logits = no_tensor;  ///< MUL_MAT
  tensor_id scores = no_tensor;  ///< SOFT_MAX or SIGMOID
  tensor_id ranking = no_tensor; ///< ARGSORT
  tensor_id best = no_tensor;    ///< GET_ROWS
  // The rest is optional.
  tensor_id sum = no_tensor;      ///< SUM_ROWS
  tensor_id clamped = no_tensor;  ///< CLAMP
  tensor_id quotient = no_tensor; ///< DIV
  tensor_id scaled = no_tensor;   ///< SCALE

  tensor_id shares = no_tensor; ///< The last of these.
};

/// Whether a private tensor has two readers and no more, which are these ops.
bool is_read_by(const draft &steps, tensor_id id, std::string_view first, std::string_view second) {
  const dataflow &flow = steps.flow();
  const std::span<const tensor_id> readers = flow.readers(id);
  return flow.is_private(id) && readers.size() == 2 && flow.is(readers[0], first) &&
         flow.is(readers[1], second) && steps.is_within_reach(readers[1]);
}

bool match_scores(const draft &steps, router_match &match) {
  const dataflow &flow = steps.flow();
  const tensor_view &input = flow.source_view(match.norm, 0);
  match.normed = steps.next(match.norm, "MUL");
  if (match.normed == no_tensor || flow[match.normed].sources[0] != match.norm ||
      !is_contiguous_f32(input) || input.rows() != input.extent[1] ||
      !is_vector(flow.source_view(match.normed, 1), element_type::f32, input.extent[0]) ||
      flow.readers(match.normed).empty())
    return false;
  match.logits = flow.readers(match.normed)[0];
  const tensor_view &weights = flow.source_view(match.logits, 0);
  if (!flow.is(match.logits, "MUL_MAT") || flow[match.logits].sources[1] != match.normed ||
      !is_contiguous_f32(weights) || weights.rows() != weights.extent[1])
    return false;
  match.scores = steps.sole_reader(match.logits);
  if (match.scores == no_tensor || flow[match.scores].sources[0] != match.logits)
    return false;
  const tensor &scores = flow[match.scores];
  return flow.is(match.scores, "SIGMOID") ||
         (flow.is(match.scores, "SOFT_MAX") && scores.sources[1] == no_tensor &&
          scores.sources[2] == no_tensor && scores.parameters.real(0) == 1);
}

bool match_choice(const draft &steps, router_match &match) {
  const dataflow &flow = steps.flow();
  if (!is_read_by(steps, match.scores, "ARGSORT", "GET_ROWS"))
    return false;
  match.ranking = flow.readers(match.scores)[0];
  match.shares = match.best = flow.readers(match.scores)[1];
  const tensor_view &ranking = flow[match.ranking].view;
  const tensor_view &choices = flow.source_view(match.best, 1);
  return flow[match.ranking].sources[0] == match.scores &&
         flow[match.ranking].parameters.integer(0) == descending &&
         steps.reads_all_of(match.best, 0, match.scores) &&
         flow.source_view(match.best, 0).extent ==
             index4{1, ranking.extent[0], ranking.extent[1], 1} &&
         flow[flow[match.best].sources[1]].owner == match.ranking && choices.data == ranking.data &&
         has_packed_rows(choices) && choices.extent[0] <= ranking.extent[0] &&
         choices.stride[1] == ranking.stride[1];
}

void match_division(const draft &steps, router_match &match) {
  const dataflow &flow = steps.flow();
  if (!is_read_by(steps, match.best, "SUM_ROWS", "DIV"))
    return;
  const tensor_id sum = flow.readers(match.best)[0];
  const tensor_id quotient = flow.readers(match.best)[1];
  const int64_t routes = flow[match.best].view.extent[1];
  const auto reads_best = [&](tensor_id node) {
    return steps.reads_all_of(node, 0, match.best) && flow.source_view(node, 0).extent[0] == routes;
  };
  if (!reads_best(sum) || !reads_best(quotient) || flow[quotient].owner != quotient)
    return;

  // ggml clamps in place in some versions, and the division then reads the sum's memory too.
  const tensor_id divisor = flow[quotient].sources[1];
  const bool is_clamped = flow.is(divisor, "CLAMP") && flow[divisor].sources[0] == sum;
  const bool is_closed =
      is_clamped ? (flow[divisor].owner == sum ? is_read_by(steps, sum, "CLAMP", "DIV")
                                               : steps.sole_reader(sum) == divisor &&
                                                     steps.sole_reader(divisor) == quotient)
                 : divisor == sum && steps.sole_reader(sum) == quotient;
  if (!is_closed)
    return;
  match.sum = sum;
  match.clamped = is_clamped ? divisor : no_tensor;
  match.shares = match.quotient = quotient;
}

void match_scale(const draft &steps, router_match &match) {
  const tensor_id scaled = steps.next(match.shares, "SCALE");
  if (scaled != no_tensor && steps.reads_all_of(scaled, 0, match.shares) &&
      steps.flow()[scaled].parameters.real(1) == 0)
    match.shares = match.scaled = scaled;
}

tuned::router describe_router(const dataflow &flow, const router_match &match) {
  const tensor_view &input = flow.source_view(match.norm, 0);
  tuned::router made{.input = data_as<const float>(input),
                     .norm_weight = data_as<const float>(flow.source_view(match.normed, 1)),
                     .norm_epsilon = flow[match.norm].parameters.real(0),
                     .weights = data_as<const float>(flow.source_view(match.logits, 0)),
                     .depth = input.extent[0],
                     .experts = flow[match.logits].view.extent[0],
                     .tokens = input.extent[1],
                     .routes_per_token = flow[match.best].view.extent[1],
                     .uses_sigmoid = flow.is(match.scores, "SIGMOID"),
                     .normalises = match.quotient != no_tensor,
                     .normed = data_as<float>(flow[match.normed].view),
                     .ranking = data_as<int32_t>(flow[match.ranking].view),
                     .shares = data_as<float>(flow[match.shares].view)};
  if (match.clamped != no_tensor) {
    made.least_sum = flow[match.clamped].parameters.real(0);
    made.most_sum = flow[match.clamped].parameters.real(1);
  }
  if (match.scaled != no_tensor)
    made.scale = flow[match.scaled].parameters.real(0);
  return made;
}

} // namespace

bool fuse_router(draft &steps, tensor_id first) {
  const dataflow &flow = steps.flow();
  router_match match{.norm = first};
  if (!match_scores(steps, match) || !match_choice(steps, match))
    return false;
  match_division(steps, match);
  match_scale(steps, match);

  fusion fused{{match.norm, match.normed, match.logits, match.scores, match.ranking, match.best,
                match.sum, match.clamped, match.quotient, match.scaled},
               {{.id = match.normed, .is_passed_on = true},
                {.id = match.ranking, .is_passed_on = true},
                {.id = match.shares}}};
  std::erase(fused.nodes, no_tensor);
  if (!serves(describe_router(flow, match)) || !steps.make_room(fused))
    return false;
  const tuned::router work = describe_router(flow, match);
  steps.add(work, std::move(fused.nodes), scratch_bytes(work));
  return true;
}

} // namespace tandem::ggml
