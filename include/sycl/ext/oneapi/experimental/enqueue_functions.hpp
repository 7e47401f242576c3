// sycl_ext_oneapi_enqueue_functions: commands as free functions, of a queue or of a handler.
#pragma once

#include <sycl/queue.hpp>
#include <sycl/reduction.hpp>

#define SYCL_EXT_ONEAPI_ENQUEUE_FUNCTIONS 1

namespace sycl::detail {

template <class Function> void with_handler(handler &commands, const Function &function) {
  function(commands);
}
template <class Function> void with_handler(queue runner, const Function &function) {
  runner.submit(function);
}

template <class Where>
using if_takes_commands =
    require<std::is_same_v<std::decay_t<Where>, queue> || std::is_same_v<Where, handler &>>;

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

template <class Range, class Properties = empty_properties_t> class launch_config {
public:
  launch_config(Range range, Properties properties = {})
      : m_range(range), m_properties(properties) {}

  const Range &get_range() const { return m_range; }
  const Properties &get_properties() const { return m_properties; }

private:
  Range m_range;
  Properties m_properties;
};

template <class Function> event submit_with_event(queue runner, Function &&function) {
  return runner.submit(std::forward<Function>(function));
}
template <class Function> void submit(queue runner, Function &&function) {
  runner.submit(std::forward<Function>(function));
}

namespace detail {

template <class Range, class Properties>
const launch_config<Range, Properties> &as_config(const launch_config<Range, Properties> &config) {
  return config;
}
template <int Dimensions> launch_config<range<Dimensions>> as_config(range<Dimensions> extent) {
  return extent;
}
template <int Dimensions>
launch_config<nd_range<Dimensions>> as_config(nd_range<Dimensions> extent) {
  return extent;
}

} // namespace detail

template <class Name = void, class Where, class Kernel, class... Arguments,
          sycl::detail::if_takes_commands<Where> = 0>
void single_task(Where &&where, const Kernel &code, Arguments &&...arguments) {
  sycl::detail::with_handler(where, [&](handler &commands) {
    commands.set_args(arguments...);
    commands.single_task<Name>(code);
  });
}

/// `rest` are the reductions of a function object, or the arguments of a `kernel`.
template <class Name = void, class Where, class Extent, class Kernel, class... Rest,
          sycl::detail::if_takes_commands<Where> = 0>
void parallel_for(Where &&where, const Extent &extent, const Kernel &code, Rest &&...rest) {
  const auto config = detail::as_config(extent);
  sycl::detail::with_handler(where, [&](handler &commands) {
    if constexpr (std::is_same_v<Kernel, kernel>) {
      commands.set_args(rest...);
      commands.parallel_for(config.get_range(), code);
    } else {
      commands.parallel_for<Name>(config.get_range(), config.get_properties(), rest..., code);
    }
  });
}

template <class Name = void, class Where, class... Rest, sycl::detail::if_takes_commands<Where> = 0>
void nd_launch(Where &&where, Rest &&...rest) {
  experimental::parallel_for<Name>(where, rest...);
}

#define TANDEM_FREE_COMMAND(name)                                                                  \
  template <class Where, class... Arguments, sycl::detail::if_takes_commands<Where> = 0>           \
  void name(Where &&where, const Arguments &...arguments) {                                        \
    sycl::detail::with_handler(where, [&](handler &commands) { commands.name(arguments...); });    \
  }
TANDEM_FREE_COMMAND(memcpy)
TANDEM_FREE_COMMAND(copy)
TANDEM_FREE_COMMAND(memset)
TANDEM_FREE_COMMAND(fill)
TANDEM_FREE_COMMAND(prefetch)
TANDEM_FREE_COMMAND(mem_advise)
#undef TANDEM_FREE_COMMAND

template <class Where, sycl::detail::if_takes_commands<Where> = 0> void barrier(Where &&where) {
  sycl::detail::with_handler(where, [](handler &commands) { commands.ext_oneapi_barrier(); });
}
template <class Where, sycl::detail::if_takes_commands<Where> = 0>
void partial_barrier(Where &&where, const std::vector<event> &events) {
  sycl::detail::with_handler(where,
                             [&](handler &commands) { commands.ext_oneapi_barrier(events); });
}

} // namespace sycl::ext::oneapi::experimental
