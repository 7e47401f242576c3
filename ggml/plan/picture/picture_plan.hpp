// Plans for graphs that work on pictures, such as Stable Diffusion's.
//
// Their hosts spell out every transposition, window and score, and compute much in place. So these
// plans leave the host's layout behind. Each result lies in scratch memory, in the order that its
// kernel likes, and only what the host can read is copied to its place at the end.
#pragma once

#include "plan/plan.hpp"

#include <optional>
#include <string_view>

namespace tandem::ggml::picture {

/// Whether a graph with such a node works on pictures. No graph that decodes tokens has one.
bool is_picture_op(std::string_view name, const op_parameters &parameters);

/// Empty if the graph does not work on pictures, or relies on where its tensors lie.
std::optional<plan> make_plan(graph &work, const plan_limits &limits);

/// For each tensor, whether its plan, of either kind, may touch the memory that the host gave it.
std::vector<bool> tensors_in_place(graph &work);

} // namespace tandem::ggml::picture
