// Whether tensors and nodes have the forms that tuned kernels take: a packed row for each token.
#pragma once

#include "kernels/tuned/rotation_terms.hpp"
#include "plan/dataflow.hpp"

#include <optional>

namespace tandem::ggml {

/// The elements between tokens, if the view holds `tokens` packed rows of `width`.
std::optional<int64_t> token_stride(const tensor_view &view, int64_t width, int64_t tokens);

bool is_vector(const tensor_view &view, element_type type, int64_t length);
bool is_contiguous_f32(const tensor_view &view);
bool holds_tokens(const tensor_view &view, int64_t width, int64_t tokens);
bool holds_rows(const tensor_view &view);

/// Of a ROPE.
bool is_rotation_of(const dataflow &flow, tensor_id rope, int64_t width, int64_t tokens);
bool rotate_alike(const tensor &one, const tensor &other);
tuned::rotation describe_rotation(const dataflow &flow, tensor_id rope);

/// Of a SET_ROWS into a cache of any type.
bool writes_token_rows(const dataflow &flow, tensor_id store, int64_t width, int64_t tokens);
/// The same, where the cache holds F16 or F32.
bool is_store_of(const dataflow &flow, tensor_id store, int64_t width, int64_t tokens);

} // namespace tandem::ggml
