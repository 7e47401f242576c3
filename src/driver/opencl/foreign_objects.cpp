#include "driver/opencl/foreign_objects.hpp"

namespace tandem::driver::opencl {
namespace {

class objects final : public foreign_objects {
public:
  explicit objects(context &owner) : m_context(owner), m_calls(owner.calls()) {}

  foreign_facts prepare(tandem_native_kind kind, uintptr_t handle) override {
    if (kind == TANDEM_NATIVE_KERNEL)
      return describe(as_handle<cl_kernel>(handle));
    if (kind == TANDEM_NATIVE_MEMORY)
      return describe(as_handle<cl_mem>(handle));
    build(as_handle<cl_program>(handle));
    return {};
  }

  void retain(tandem_native_kind kind, uintptr_t handle) noexcept override {
    if (kind == TANDEM_NATIVE_KERNEL)
      m_calls.kernel_retain(as_handle<cl_kernel>(handle));
    else if (kind == TANDEM_NATIVE_MEMORY)
      m_calls.buffer_retain(as_handle<cl_mem>(handle));
    else
      m_calls.program_retain(as_handle<cl_program>(handle));
  }

  void release(tandem_native_kind kind, uintptr_t handle) noexcept override {
    if (kind == TANDEM_NATIVE_KERNEL)
      m_calls.kernel_release(as_handle<cl_kernel>(handle));
    else if (kind == TANDEM_NATIVE_MEMORY)
      m_calls.buffer_release(as_handle<cl_mem>(handle));
    else
      m_calls.program_release(as_handle<cl_program>(handle));
  }

  // A buffer over a driver's own allocation uses that as its storage. It cannot be empty.
  uintptr_t view(void *address, uint64_t bytes) override {
    cl_int outcome = CL_SUCCESS;
    cl_mem made = m_calls.buffer_create(m_context.handle(), CL_MEM_USE_HOST_PTR,
                                        std::max<uint64_t>(bytes, 1), address, &outcome);
    check(outcome, "sharing a buffer's memory");
    return as_bits(made);
  }

  void read(uintptr_t memory, void *destination, uint64_t bytes) override {
    check(m_calls.buffer_read(m_context.make_queue().get(), as_handle<cl_mem>(memory), CL_TRUE, 0,
                              bytes, destination, 0, nullptr, nullptr),
          "reading the program's buffer");
  }

  // A blocking write may return before the data has arrived.
  void write(uintptr_t memory, const void *source, uint64_t bytes) override {
    const owned<cl_command_queue> queue = m_context.make_queue();
    check(m_calls.buffer_write(queue.get(), as_handle<cl_mem>(memory), CL_FALSE, 0, bytes, source,
                               0, nullptr, nullptr),
          "writing the program's buffer");
    check(m_calls.queue_finish(queue.get()), "writing the program's buffer");
  }

private:
  foreign_facts describe(cl_mem memory) {
    m_context.require_own(ask<cl_context>(m_calls.buffer_query, memory, CL_MEM_CONTEXT), "buffer");
    return {.bytes = ask<size_t>(m_calls.buffer_query, memory, CL_MEM_SIZE)};
  }

  foreign_facts describe(cl_kernel kernel) {
    m_context.require_own(ask<cl_context>(m_calls.kernel_query, kernel, CL_KERNEL_CONTEXT),
                          "kernel");
    cl_device_id device = m_context.device();
    return {
        .name = ask_text(m_calls.kernel_query, kernel, CL_KERNEL_FUNCTION_NAME),
        .argument_count = ask<cl_uint>(m_calls.kernel_query, kernel, CL_KERNEL_NUM_ARGS),
        .max_group_size =
            ask<size_t>(m_calls.group_query, kernel, device, CL_KERNEL_WORK_GROUP_SIZE),
        .required_group =
            ask<extent>(m_calls.group_query, kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
    };
  }

  void build(cl_program program) {
    m_context.require_own(ask<cl_context>(m_calls.program_query, program, CL_PROGRAM_CONTEXT),
                          "program");
    cl_device_id device = m_context.device();
    if (ask<cl_build_status>(m_calls.build_query, program, device, CL_PROGRAM_BUILD_STATUS) ==
        CL_BUILD_SUCCESS)
      return;
    const cl_int outcome = m_calls.program_build(program, 1, &device, "", nullptr, nullptr);
    if (outcome != CL_SUCCESS)
      throw error(TANDEM_ERROR_BUILD, "OpenCL could not build the program: ", explain(outcome),
                  "\n", ask_text(m_calls.build_query, program, device, CL_PROGRAM_BUILD_LOG));
  }

  context &m_context;
  const api &m_calls;
};

} // namespace

std::unique_ptr<foreign_objects> make_foreign_objects(context &owner) {
  return std::make_unique<objects>(owner);
}

void enqueue_foreign(context &owner, cl_command_queue queue, const foreign_launch &work) {
  const api &calls = owner.calls();
  auto *kernel = as_handle<cl_kernel>(work.kernel);
  static std::mutex arguments_in_use;
  const std::lock_guard lock(arguments_in_use);
  for (const auto &[index, kind, data, bytes] : work.arguments) {
    const cl_int outcome = kind == TANDEM_ARGUMENT_POINTER
                               ? owner.allocations().pass(kernel, index, data)
                               : calls.kernel_argument(kernel, index, bytes, data);
    if (outcome != CL_SUCCESS)
      fail(outcome, text("passing argument ", index, " of kernel ", work.name));
  }
  uint64_t known_memory = 0;
  owner.allocations().open_to(kernel, known_memory);
  const cl_int outcome =
      calls.launch(queue, kernel, work.dimensions, nullptr, work.global_size.data(),
                   work.local_size[0] == 0 ? nullptr : work.local_size.data(), 0, nullptr, nullptr);
  if (outcome != CL_SUCCESS)
    fail(outcome, text("launching kernel ", work.name));
}

} // namespace tandem::driver::opencl
