#include "driver/level_zero/foreign_objects.hpp"

#include "driver/level_zero/program.hpp"
#include "driver/level_zero/stream.hpp"

#include <algorithm>

namespace tandem::driver::level_zero {
namespace {

class objects final : public foreign_objects {
public:
  explicit objects(context &owner) : m_context(owner), m_calls(owner.calls()) {}

  foreign_facts prepare(tandem_native_kind kind, uintptr_t handle) override {
    if (kind == TANDEM_NATIVE_KERNEL)
      return describe(as_handle<ze_kernel_handle_t>(handle));
    if (kind == TANDEM_NATIVE_MEMORY)
      return {.bytes = bytes_from(as_handle<const char *>(handle))};
    return {}; // a module is built when it is made
  }

  uintptr_t view(void *address, uint64_t) override { return as_bits(address); }

  void read(uintptr_t memory, void *destination, uint64_t bytes) override {
    copy(destination, as_handle<const void *>(memory), bytes);
  }

  void write(uintptr_t memory, const void *source, uint64_t bytes) override {
    copy(as_handle<void *>(memory), source, bytes);
  }

private:
  uint64_t bytes_from(const char *address) {
    if (!m_context.owns(address))
      throw error(TANDEM_ERROR_INVALID, "the memory is not of this context; pass the result of "
                                        "make_context for its own");
    void *first = nullptr;
    size_t bytes = 0;
    check(m_calls.pointer_range(m_context.handle(), address, &first, &bytes),
          "looking up a pointer");
    return bytes - (address - static_cast<const char *>(first));
  }

  foreign_facts describe(ze_kernel_handle_t kernel) const {
    auto built = tagged<ze_kernel_properties_t>(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
    check(m_calls.kernel_properties(kernel, &built), "querying a kernel");
    size_t length = 0;
    check(m_calls.kernel_name(kernel, &length, nullptr), "querying a kernel");
    std::vector<char> name(length + 1);
    check(m_calls.kernel_name(kernel, &length, name.data()), "querying a kernel");
    open_memory_to(m_calls, kernel);
    return {
        .name = name.data(),
        .argument_count = built.numKernelArgs,
        .max_group_size = uint64_t{built.maxNumSubgroups} * built.maxSubgroupSize,
        .required_group = {built.requiredGroupSizeX, built.requiredGroupSizeY,
                           built.requiredGroupSizeZ},
    };
  }

  void copy(void *destination, const void *source, uint64_t bytes) {
    const std::unique_ptr<stream> own = make_stream(m_context);
    own->enqueue(plain_copy(destination, source, bytes));
    own->drain();
  }

  context &m_context;
  const api &m_calls;
};

std::array<uint32_t, 3> choose_group(const api &calls, const foreign_launch &work) {
  std::array<uint32_t, 3> group{};
  std::ranges::copy(work.local_size, group.begin());
  const auto [x, y, z] = work.global_size;
  if (group[0] == 0)
    check(calls.kernel_suggest_group(as_handle<ze_kernel_handle_t>(work.kernel), x, y, z,
                                     group.data(), &group[1], &group[2]),
          "choosing a group's size");
  return group;
}

} // namespace

std::unique_ptr<foreign_objects> make_foreign_objects(context &owner) {
  return std::make_unique<objects>(owner);
}

void enqueue_foreign(context &owner, ze_command_list_handle_t list, const foreign_launch &work) {
  if (const uint64_t longest = std::ranges::max(work.global_size); longest > UINT32_MAX)
    throw error(TANDEM_ERROR_ND_RANGE, "kernel ", work.name, " has a range of ", longest,
                ", and Level Zero takes at most ", UINT32_MAX, "; launch it in parts");
  const api &calls = owner.calls();
  auto *kernel = as_handle<ze_kernel_handle_t>(work.kernel);
  static std::mutex arguments_in_use;
  const std::lock_guard lock(arguments_in_use);
  for (const auto &[index, kind, data, bytes] : work.arguments) {
    const ze_result_t outcome =
        kind == TANDEM_ARGUMENT_POINTER
            ? calls.kernel_argument(kernel, index, sizeof data, static_cast<const void *>(&data))
            : calls.kernel_argument(kernel, index, bytes, data);
    if (outcome != ZE_RESULT_SUCCESS)
      fail(outcome, text("passing argument ", index, " of kernel ", work.name));
  }
  const std::array<uint32_t, 3> group = choose_group(calls, work);
  const auto groups = [&](size_t axis) {
    return static_cast<uint32_t>(work.global_size[axis] / group[axis]);
  };
  const ze_group_count_t count{groups(0), groups(1), groups(2)};
  ze_result_t outcome = calls.kernel_group_size(kernel, group[0], group[1], group[2]);
  if (outcome == ZE_RESULT_SUCCESS)
    outcome = calls.launch(list, kernel, &count, nullptr, 0, nullptr);
  if (outcome != ZE_RESULT_SUCCESS)
    fail(outcome, text("launching kernel ", work.name));
}

} // namespace tandem::driver::level_zero
