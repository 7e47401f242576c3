// Finds the experts of a matvec's group: from their ids, or by ranking a token's scores.
#pragma once

#include "kernels/matmul/launches.hpp"
#include "kernels/row/ranked_row.hpp"

namespace tandem::ggml::tuned {

class group_routes {
public:
  /// The group's routes start at `first_route`. `leads` if no earlier group has them.
  group_routes(const route_table &routes, const matvec_prologue &prologue, sycl::nd_item<1> item,
               std::uint8_t *local, std::uint32_t first_route, bool leads)
      : m_routes(routes), m_ranks(prologue.choice.exists()), m_first_route(first_route),
        m_stores(prologue.stores_choice() && leads && first_route % routes.per_token == 0),
        m_choice(prologue.choice, first_route / routes.per_token, item, local) {}

  /// All the group calls this, each sub-group for one of its routes. Unless they are settled, it
  /// waits for the previous kernel and then releases the next.
  [[nodiscard]] std::uint32_t wait_for_expert(std::uint32_t own_route) const {
    const std::uint32_t route = m_first_route + own_route;
    if (m_routes.expert_ids == nullptr)
      return route % m_routes.per_token;
    const std::int32_t &id = m_routes.id_of(route);
    m_choice.prefetch();
    if (!m_routes.is_settled) {
      ext::wait_for_predecessor();
      ext::release_successor();
    }
    // The reductions tell the device that all lanes agree.
    if (!m_ranks)
      return ext::largest_in_sub_group(fresh(id));
    constexpr std::uint32_t size = matvec_shape::sub_groups * lanes;
    m_choice.rank<top_k::max_length / size, /*MaySoften=*/false>(size, m_stores);
    return ext::largest_in_sub_group(m_choice.place_of(route % m_routes.per_token));
  }

  /// One sub-group calls this afterwards.
  void store_weights() const {
    if (m_stores)
      m_choice.store_weights();
  }

private:
  const route_table &m_routes;
  bool m_ranks;
  std::uint32_t m_first_route;
  bool m_stores;
  ranked_row<lanes> m_choice;
};

} // namespace tandem::ggml::tuned
