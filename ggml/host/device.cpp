#include "host/device.hpp"

#include "host/boundary.hpp"
#include "host/import.hpp"
#include "host/run_report.hpp"

#include <cstdio>
#include <set>
#include <string_view>

namespace tandem::ggml {
namespace {

const char *name_of(abi::device *entry) { return device_of(entry).name.c_str(); }

const char *description_of(abi::device *entry) {
  return device_of(entry).work.identity().description.c_str();
}

void measure_memory(abi::device *entry, size_t *free_bytes, size_t *total_bytes) {
  const engine &work = device_of(entry).work;
  *free_bytes = logging_errors([&] { return work.free_bytes(); });
  *total_bytes = work.identity().memory_bytes;
}

// Also for Tandem's CPU device: hosts ignore a second device of the CPU type.
abi::device_type type_of(abi::device *entry) {
  return device_of(entry).work.identity().is_integrated ? abi::device_type::integrated_gpu
                                                        : abi::device_type::gpu;
}

void list_properties(abi::device *entry, abi::device_properties *properties) {
  const std::string &bus_id = device_of(entry).work.identity().bus_id;
  *properties = {.name = name_of(entry),
                 .description = description_of(entry),
                 .free_bytes = 0,
                 .total_bytes = 0,
                 .type = type_of(entry),
                 .bus_id = bus_id.empty() ? nullptr : bus_id.c_str(),
                 .is_asynchronous = true,
                 .has_host_buffers = true,
                 .wraps_host_memory = false,
                 .has_events = true,
                 .loads_from_mapped_files = true};
  measure_memory(entry, &properties->free_bytes, &properties->total_bytes);
}

// Once for each op and reason, since a host asks about every node of every graph.
void report_refusal(const device &asked, const abi::tensor &op, refusal reason) {
  thread_local std::set<std::pair<const char *, refusal>> reported;
  const char *op_name = host().op_name(&op);
  if (!reported.emplace(op_name, reason).second)
    return;
  const std::string message = std::string("refused ") + op_name + " \"" + op.name + "\": " + reason;
  if (asked.prints_refusals) // Some hosts silence their log.
    static_cast<void>(std::fprintf(stderr, "tandem: %s\n", message.c_str()));
  else
    log(abi::log_level::warning, message.c_str());
}

bool supports_op(abi::device *entry, const abi::tensor *op) {
  return logging_errors([&] {
    const refusal reason = check_op(*op);
    if (reason)
      report_refusal(device_of(entry), *op, reason);
    return reason == nullptr;
  });
}

// Whether an op is worth sending its weights to the device each time that it runs.
bool is_worth_offloading(abi::device *, const abi::tensor *op) {
  constexpr int64_t fewest_tokens = 32;
  // Sending an expert takes about as long as a CPU does for so many of its routes.
  constexpr int64_t fewest_routes = 8;
  // The ops between a prefill's matmuls follow them, so that activations stay on the device.
  constexpr int64_t fewest_elements = fewest_tokens * 2048;
  const std::string_view name = host().op_name(op);
  const auto &[length, rows, planes, stacks] = op->extent;
  if (name == "MUL_MAT")
    return rows >= fewest_tokens;
  if (name == "MUL_MAT_ID" || name == "ADD_ID") {
    // llama.cpp also asks about a size alone, with no sources.
    const int64_t experts = !op->sources[0]    ? 0
                            : name == "ADD_ID" ? op->sources[1]->extent[1]
                                               : op->sources[0]->extent[2];
    return planes >= fewest_tokens && rows * planes >= fewest_routes * experts;
  }
  return (name == "MUL" || name == "ADD" || name == "ROPE" || name == "SSM_CONV") &&
         length * rows * planes * stacks >= fewest_elements;
}

abi::event *make_event(abi::device *entry) {
  return logging_errors([&] { return new abi::event{entry, new marker}; });
}

void free_event(abi::device *, abi::event *event) {
  delete &marker_of(event);
  delete event;
}

void synchronize_event(abi::device *, abi::event *event) {
  aborting_on_errors([&] { wait_for(marker_of(event)); });
}

abi::device make_entry(abi::registry *registry, device *context, bool offloads) {
  return {
      .name = name_of,
      .description = description_of,
      .memory = measure_memory,
      .type = type_of,
      .properties = list_properties,
      .make_backend =
          [](abi::device *entry, const char *) {
            return logging_errors([&] { return make_backend(entry); });
          },
      .device_buffers = [](abi::device *entry) { return device_of(entry).device_buffers; },
      .host_buffers = [](abi::device *entry) { return device_of(entry).host_buffers; },
      .supports_op = supports_op,
      .supports_buffers =
          [](abi::device *entry, abi::buffer_type *type) {
            return type == device_of(entry).device_buffers;
          },
      .offload_op = offloads ? is_worth_offloading : nullptr,
      .make_event = make_event,
      .free_event = free_event,
      .synchronize_event = synchronize_event,
      .owner = registry,
      .context = context,
  };
}

} // namespace

device::device(abi::registry *registry, size_t index, std::unique_ptr<device_queue> queue,
               const settings &chosen)
    : name("Tandem" + std::to_string(index)), host_buffer_name(name + "_Host"),
      prints_refusals(chosen.report != plan_report::none), work(std::move(queue), chosen.report),
      entry(make_entry(registry, this, work.identity().offloads)),
      device_buffers(make_device_buffer_type(&entry)), host_buffers(make_host_buffer_type(&entry)) {
}

void device::announce_first_graph() {
  call_once(first_graph, [&] {
    const device_identity &known = work.identity();
    log(abi::log_level::info, (name + " is " + known.description + ", with " + known.kernels +
                               " kernels" + (known.has_native_tiles ? " and matrix units" : ""))
                                  .c_str());
    report_to_launcher("used");
  });
}

} // namespace tandem::ggml
