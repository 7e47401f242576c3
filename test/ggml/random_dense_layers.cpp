// The layers of a dense transformer, for `random_model`.
#include "llama_graphs.hpp"
#include "random_model.hpp"

#include <cmath>

namespace {

ggml_type cache_format(random_model &m) {
  return m.s.one_of({f16, f16, f16, f32, GGML_TYPE_BF16, GGML_TYPE_Q8_0});
}

ggml_tensor *perhaps_biased(random_model &m, ggml_tensor *x) {
  return m.s.one_in(3) ? m.add(x, m.vector(x->ne[0], 0)) : x;
}

/// Products of one input, from a matrix each or as views of the product with one.
std::vector<ggml_tensor *> projections(random_model &m, ggml_tensor *x,
                                       const std::vector<int64_t> &lengths) {
  std::vector<ggml_tensor *> parts;
  if (m.s.one_in(3)) {
    int64_t total = m.strays() ? m.s.one_of({1, 4, 16}) : 0;
    int64_t first = m.s.one_in(2) ? total : 0;
    for (const int64_t length : lengths)
      total += length;
    ggml_tensor *whole = perhaps_biased(m, m.project(x, total));
    for (const int64_t length : lengths) {
      parts.push_back(m.columns(whole, first, length));
      first += m.strays() ? length / 2 : length;
    }
    return parts;
  }
  const ggml_type type = m.format(m.width);
  for (const int64_t length : lengths)
    parts.push_back(perhaps_biased(m, m.project(m.strays() ? m.any_stream() : x, length,
                                                m.strays() ? m.format(m.width) : type)));
  return parts;
}

/// The heads of a cache, as attention wants them.
ggml_tensor *cached_heads(random_model &m, ggml_tensor *cache, int64_t length) {
  return ggml_view_3d(m, cache, m.head_size, length, cache->ne[0] / m.head_size, cache->nb[1],
                      ggml_row_size(cache->type, m.head_size), 0);
}

ggml_tensor *attend(random_model &m, ggml_tensor *queries, ggml_tensor *keys, ggml_tensor *values) {
  scenario &s = m.s;
  const int64_t length = keys->ne[1];
  const bool has_mask = !m.strays();
  const float max_bias = has_mask && s.one_in(4) ? s.one_of({4.0F, 12.0F, -2.0F}) : 0;
  const auto mask_at = [&](int64_t i) {
    const bool hides = i % length != 3 && s.one_in(i % length < m.written_length ? 4 : 2);
    return hides ? -INFINITY : max_bias == 0 ? 0 : -static_cast<float>(i % length) / 2;
  };
  const bool is_spelt_out = s.one_in(4) && !ggml_is_quantized(values->type);
  ggml_tensor *mask =
      has_mask ? s.input(is_spelt_out ? f32 : f16, {length, m.tokens}, mask_at) : nullptr;
  ggml_tensor *sinks = s.one_in(4) ? s.weight(f32, {queries->ne[2]}, {0, 4}) : nullptr;
  const float scale = m.strays() ? -0.3F : 0.3F, cap = s.one_in(5) ? 2 : 0;
  if (!is_spelt_out) {
    ggml_tensor *mixed = ggml_flash_attn_ext(s, queries, keys, values, mask, scale, max_bias, cap);
    ggml_flash_attn_ext_add_sinks(mixed, sinks);
    return m.expose(mixed);
  }
  ggml_tensor *scores = m.expose(ggml_mul_mat(s, keys, queries));
  if (cap != 0)
    scores = ggml_scale(s, m.expose(ggml_tanh(s, ggml_scale(s, scores, 1 / cap))), cap);
  ggml_tensor *shares = ggml_soft_max_ext(s, scores, mask, scale, max_bias);
  ggml_soft_max_add_sinks(shares, sinks);
  ggml_tensor *mixed = ggml_mul_mat(s, ggml_cont(s, ggml_transpose(s, values)), m.expose(shares));
  return ggml_cont_2d(s, ggml_permute(s, m.expose(mixed), 0, 2, 1, 3), m.width, m.tokens);
}

} // namespace

void add_projections(random_model &m) {
  scenario &s = m.s;
  ggml_tensor *x = m.any_stream();
  if (s.one_in(5))
    x = m.columns(ggml_concat(s, x, m.any_stream(), 0), s.one_of({0, 1, 4, 64}), m.width);
  std::vector<int64_t> lengths(s.pick(1, 4));
  for (int64_t &length : lengths)
    length = s.one_in(4) ? 32 : m.width;
  std::vector<ggml_tensor *> parts = projections(m, s.one_in(3) ? x : m.normalise(x), lengths);
  if (parts.size() > 1 && lengths.front() == lengths.back() && s.one_in(3)) {
    parts.front() = m.add(parts.front(), parts.back());
    parts.pop_back();
  }
  for (ggml_tensor *y : parts) {
    if (s.one_in(3))
      y = row_chain(m, y, s.pick(1, 3));
    if (s.one_in(3))
      y = m.as_rows(m.rotate(s.one_in(3) ? m.normalise(m.as_heads(y)) : m.as_heads(y)));
    if (s.one_in(3) && y->ne[0] == m.width)
      y = m.add(y, m.any_stream());
    if (s.one_in(4))
      m.store(y, cache_format(m));
    else
      m.keep(y);
  }
}

void add_feed_forward(random_model &m) {
  scenario &s = m.s;
  ggml_tensor *x = m.any_stream(), *normed = s.one_in(4) ? x : m.normalise(x);
  const int64_t hidden = s.one_of({64, 128});
  switch (s.pick(0, 5)) {
  case 0:
    m.finish(m.expose(s.one_of({ggml_swiglu, ggml_geglu, ggml_swiglu_swapped})(
                 s, perhaps_biased(m, m.project(normed, 2 * hidden)))),
             x);
    break;
  case 1: {
    ggml_tensor *up = perhaps_biased(m, m.project(normed, hidden));
    m.finish(m.expose(s.one_in(2) ? ggml_gelu(s, up) : ggml_sqr(s, m.expose(ggml_relu(s, up)))), x);
    break;
  }
  default:
    const std::vector<ggml_tensor *> parts = projections(m, normed, {hidden, hidden});
    if (s.one_in(2))
      s.expand(parts[1]);
    m.finish(m.gate(parts[0], parts[m.strays() ? 0 : 1]), x);
  }
}

void add_attention(random_model &m) {
  scenario &s = m.s;
  ggml_tensor *x = m.any_stream(), *normed = m.normalise(x);
  const int64_t shared = s.one_of({m.width, m.head_size});
  const std::vector<ggml_tensor *> parts = projections(m, normed, {m.width, shared, shared});
  const bool has_head_norms = s.one_in(2);
  const bool has_whole_norms = !has_head_norms && s.one_in(3);
  const auto rotated = [&](ggml_tensor *rows) {
    rows = has_whole_norms ? m.normalise(rows) : rows;
    ggml_tensor *heads = ggml_view_3d(s, rows, m.head_size, rows->ne[0] / m.head_size, m.tokens,
                                      m.head_size * sizeof(float), rows->nb[1], 0);
    return m.rotate(has_head_norms ? m.normalise(heads) : heads);
  };
  ggml_tensor *queries = rotated(parts[0]), *keys = rotated(parts[1]);
  if (s.one_in(4))
    queries = m.expose(ggml_scale(s, m.dense(queries), 0.8F));
  for (ggml_tensor *early : {queries, parts[2], keys})
    s.expand(early);

  const ggml_type type = cache_format(m);
  const int64_t length = s.one_of({64, 100, 128});
  keys = cached_heads(m, m.store(keys, type), length);
  ggml_tensor *values = cached_heads(m, m.store(parts[2], m.strays() ? f16 : type), length);
  ggml_tensor *mixed = m.as_rows(attend(m, ggml_permute(s, queries, 0, 2, 1, 3), keys, values));
  if (s.one_in(4))
    mixed = m.multiply(mixed, m.expose(ggml_sigmoid(s, m.project(normed, m.width))));
  if (s.one_in(2))
    m.output(mixed);
  m.finish(mixed, x);
}

void add_transforms(random_model &m) {
  for (int64_t count = m.s.pick(1, 3); count > 0; --count) {
    ggml_tensor *x = m.any_stream();
    if (m.s.one_in(2))
      x = m.rotate(m.normalise(m.as_heads(x)));
    if (m.s.one_in(2))
      x = m.expose(hadamard(m.s, m.dense(x), m.head_size));
    if (m.s.one_in(2))
      m.store(x, cache_format(m));
    else
      m.keep(m.as_rows(x));
  }
}
