// The work of a plan before it has steps and memory.
//
// A task's results lie in blocks, which are written once and have made-up addresses until they are
// allocated, or in resident memory.
#pragma once

#include "kernels/attention/attention.hpp"
#include "kernels/attention/unmasked.hpp"
#include "kernels/matmul/f16_matmul.hpp"
#include "kernels/matmul/matmul.hpp"
#include "kernels/row/best_groups.hpp"
#include "kernels/scan/register_scan.hpp"
#include "plan/boxed.hpp"
#include "plan/graph.hpp"
#include "plan/layout.hpp"
#include "program/expression.hpp"

#include <functional>
#include <variant>

namespace tandem::ggml {

using block_id = int;
constexpr block_id no_block = -1;

/// Addresses near it, on either side, belong to the block too.
uint8_t *address_of_block(block_id block);
/// `no_block` for a real address.
block_id block_at(const void *address);

/// An op for the generic kernels. An absent source has no extent.
struct generic_task {
  const operation *op = nullptr;
  op_parameters parameters;
  std::vector<tensor_view> sources;
  tensor_view output;
};

using task_work = std::variant<std::monostate, generic_task, row_expression, tuned::matmul_job,
                               boxed<tuned::attention>, boxed<tuned::unmasked_attention>,
                               boxed<tuned::register_scan>, tuned::row_pass, tuned::filter_pass,
                               tuned::f16_matmul, tuned::visible_keys, boxed<tuned::best_groups>>;

struct task {
  task_work work;               ///< Empty once the task is removed.
  std::vector<tensor_id> nodes; ///< Those that it computes, or helps to.
  int position = 0;             ///< Of the node that it is due at.
};

/// Memory that a task reads or writes, from an address on.
struct reference {
  uint8_t *address;
  int64_t bytes;
  bool is_write;

  [[nodiscard]] byte_range range() const { return byte_range::at(address, bytes); }
};

/// Every task declares all that it touches here. `visit` may change the address.
void visit_references(task_work &work, const std::function<void(reference &)> &visit);
std::vector<reference> references_of(const task_work &work);
bool touches(const task_work &work, const byte_range &bytes);
/// Whether the result of `work` lies where `other` reads or writes.
bool overwrites(const task_work &work, const task_work &other);
/// The bytes that an access of an expression covers, for so many terms.
int64_t span_of(const access &memory, const index4 &extent, int64_t terms = 1);

/// Tasks in an order in which they could run, and who reads and writes each block.
class task_list {
public:
  /// Block zero is never handed out.
  explicit task_list(size_t expected_tasks) : m_blocks(1) { m_tasks.reserve(expected_tasks); }

  uint8_t *allocate(int64_t bytes);
  int block_count() const { return static_cast<int>(m_blocks.size()); }
  int64_t bytes_of(block_id block) const { return m_blocks[block].bytes; }

  int size() const { return static_cast<int>(m_tasks.size()); }
  const task &operator[](int index) const { return m_tasks[index]; }
  /// Null unless the task is there and of this kind.
  template <class Work> const Work *get(int index) const {
    using held = std::conditional_t<std::is_constructible_v<task_work, std::in_place_type_t<Work>>,
                                    Work, boxed<Work>>;
    const held *const found = index < 0 ? nullptr : std::get_if<held>(&m_tasks[index].work);
    return found ? &unboxed(*found) : nullptr;
  }

  void add(task next);
  /// Gives a task other work, which also does that of the tasks `from`. Those are removed, unless
  /// somebody still reads their results.
  void merge(int index, task_work work, std::initializer_list<int> from);
  void remove(int index);

  /// Of the block at an address. Resident memory has none.
  std::span<const int> readers(const void *address) const;
  std::span<const int> writers(const void *address) const;
  /// The only writer of the block at an address, if `reader` is its only reader. Otherwise -1.
  int feeder_of(int reader, const void *address) const;

  std::vector<task> release() && { return std::move(m_tasks); }

private:
  struct block {
    int64_t bytes = 0;
    std::vector<int> readers, writers;
  };

  void link(int index, bool is_linked);

  std::vector<task> m_tasks;
  std::vector<block> m_blocks;
};

} // namespace tandem::ggml
