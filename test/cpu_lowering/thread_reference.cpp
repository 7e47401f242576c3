#include "thread_reference.hpp"

#include "random_kernels.hpp"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

namespace tandem::test {
namespace {

/// The local ids of some of a sub-group's work-items.
using part = std::vector<uint32_t>;

struct group_state {
  group_state(uint32_t number, uint32_t size, uint32_t width, const uint32_t *inputs)
      : number(number), size(size), width(width), inputs(inputs), local(size), counters(size),
        sent(size), outputs(size), barrier(size) {
    for (uint32_t first = 0; first < size; first += width)
      sub_group_barriers.emplace_back(std::min(width, size - first));
  }

  uint32_t number;
  uint32_t size;
  uint32_t width;
  const uint32_t *inputs;
  std::vector<uint32_t> local;
  std::vector<uint32_t> counters;
  std::vector<uint32_t> sent;
  std::vector<uint64_t> outputs;
  std::barrier<> barrier;
  std::deque<std::barrier<>> sub_group_barriers;
  std::map<part, std::barrier<>> part_barriers;
  std::mutex part_barriers_mutex;
};

class thread_item {
public:
  thread_item(group_state &group, uint32_t id) : m_group(group), m_id(id) {}

  uint32_t id() const { return m_id; }
  uint32_t group() const { return m_group.number; }
  uint32_t size() const { return m_group.size; }
  uint32_t global_id() const { return group() * size() + m_id; }
  uint32_t sub_group() const { return m_id / m_group.width; }
  uint32_t lane() const { return m_id % m_group.width; }
  uint32_t lanes() const { return std::min(m_group.width, size() - first_lane()); }
  static uint32_t zero() { return 0; }

  uint32_t input(uint32_t index) const { return m_group.inputs[index % input_count]; }
  uint64_t &output() { return m_group.outputs[m_id]; }
  template <class T, uint32_t Count> T &own(uint32_t index) {
    return reinterpret_cast<T *>(m_own[own_array<T, Count>])[index];
  }
  uint32_t &local(uint32_t index) { return m_group.local.at(index); }
  uint32_t &counter(uint32_t index) { return m_group.counters.at(index); }
  void add_to_counter(uint32_t index, uint32_t value) { std::atomic_ref(counter(index)) += value; }

  void barrier() { m_group.barrier.arrive_and_wait(); }
  void sub_group_barrier() { m_group.sub_group_barriers[sub_group()].arrive_and_wait(); }

  uint32_t shuffle(uint32_t value, uint32_t source) { return gather(value).at(source); }

  uint32_t shuffle_xor(uint32_t value, uint32_t mask) {
    const std::vector<uint32_t> values = gather(value);
    return (lane() ^ mask) < lanes() ? values[lane() ^ mask] : 0;
  }

  uint32_t ballot(bool vote) {
    uint32_t votes = 0;
    for (const uint32_t bit : gather(uint32_t{vote} << lane()))
      votes |= bit;
    return votes;
  }

  part side(bool vote) {
    part members;
    const std::vector<uint32_t> votes = gather(vote);
    for (uint32_t other = 0; other < lanes(); ++other)
      if (votes[other] == vote)
        members.push_back(first_lane() + other);
    return members;
  }

  template <uint32_t Size> part run() const {
    part members(Size);
    std::iota(members.begin(), members.end(), m_id / Size * Size);
    return members;
  }

  uint32_t shuffle_among(const part &members, uint32_t value, uint32_t member) {
    std::barrier<> &meeting = barrier_of(members);
    m_group.sent[m_id] = value;
    meeting.arrive_and_wait();
    const uint32_t received = m_group.sent[members[member % members.size()]];
    meeting.arrive_and_wait();
    return received;
  }

private:
  uint32_t first_lane() const { return m_id - lane(); }

  std::barrier<> &barrier_of(const part &members) {
    const std::lock_guard lock(m_group.part_barriers_mutex);
    return m_group.part_barriers.try_emplace(members, std::ssize(members)).first->second;
  }

  std::vector<uint32_t> gather(uint32_t value) {
    m_group.sent[m_id] = value;
    sub_group_barrier();
    const auto first = m_group.sent.begin() + first_lane();
    std::vector<uint32_t> values(first, first + lanes());
    sub_group_barrier();
    return values;
  }

  group_state &m_group;
  uint32_t m_id;
  alignas(uint64_t) std::byte m_own[own_array_count][4 * sizeof(uint64_t)] = {};
};

struct kernel {
  uint32_t seed;
  uint32_t size;
  uint32_t width;
  void (*run)(thread_item &);
};

template <class... Kernels> std::vector<kernel> list(std::tuple<Kernels...> *) {
  return {{Kernels::seed, Kernels::rows * Kernels::columns, std::max(Kernels::width, 1U),
           Kernels::template run<thread_item>}...};
}

void run_group(const kernel &code, group_state &group) {
  std::vector<std::jthread> threads(group.size);
  for (uint32_t id = 0; id < group.size; ++id)
    threads[id] = std::jthread([&, id] {
      thread_item item(group, id);
      code.run(item);
      group.barrier.arrive_and_drop();
    });
}

} // namespace

std::vector<uint64_t> run_on_threads(uint32_t seed, const uint32_t *inputs) {
  const std::vector<kernel> kernels = list(static_cast<random_kernels *>(nullptr));
  const kernel &code = *std::ranges::find(kernels, seed, &kernel::seed);
  std::vector<uint64_t> outputs;
  for (uint32_t number = 0; number < group_count; ++number) {
    group_state group(number, code.size, code.width, inputs);
    run_group(code, group);
    outputs.insert(outputs.end(), group.outputs.begin(), group.outputs.end());
  }
  return outputs;
}

} // namespace tandem::test
