// Random numbers that a kernel draws itself.
#pragma once

#include <oneapi/mkl/rng/distributions.hpp>
#include <oneapi/mkl/rng/philox.hpp>

namespace oneapi::mkl::rng::device {

template <class Distribution, class Engine>
typename Distribution::result_type generate_single(Distribution &distribution, Engine &engine) {
  return distribution.draw(engine);
}

template <class Distribution, class Engine>
auto generate(Distribution &distribution, Engine &engine) {
  if constexpr (Engine::vec_size == 1) {
    return distribution.draw(engine);
  } else {
    sycl::vec<typename Distribution::result_type, Engine::vec_size> numbers;
    for (int i = 0; i < Engine::vec_size; ++i)
      numbers[i] = distribution.draw(engine);
    return numbers;
  }
}

template <class Engine> class engine_accessor {
public:
  engine_accessor(sycl::buffer<Engine> &states, sycl::handler &commands)
      : m_states(states, commands) {}

  Engine load(std::size_t id) const { return m_states[id]; }
  void store(Engine engine, std::size_t id) const { m_states[id] = engine; }

private:
  sycl::accessor<Engine> m_states;
};

/// Keeps an engine for each work-item from one kernel to the next.
template <class Engine = philox4x32x10<>> class engine_descriptor {
public:
  /// Each engine starts `offset` words after the one before it.
  engine_descriptor(sycl::queue &queue, sycl::range<1> range, std::uint64_t seed,
                    std::uint64_t offset)
      : engine_descriptor(queue, range, [=](sycl::item<1> item) {
          const std::uint64_t id = item[0];
          return Engine(seed, {id * offset, sycl::mul_hi(id, offset)});
        }) {}

  template <class Function>
  engine_descriptor(sycl::queue &queue, sycl::range<1> range, Function make_engine)
      : m_states(range) {
    queue.submit([&](sycl::handler &commands) {
      const sycl::accessor states(m_states, commands, sycl::write_only, sycl::no_init);
      commands.parallel_for(range, [=](sycl::item<1> item) { states[item] = make_engine(item); });
    });
  }

  engine_accessor<Engine> get_access(sycl::handler &commands) { return {m_states, commands}; }

private:
  sycl::buffer<Engine> m_states;
};

} // namespace oneapi::mkl::rng::device
