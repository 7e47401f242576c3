// The entry points of libtandem.so. The SYCL headers only erase types and call these.
//
// All are thread-safe and none throws. A struct that starts with `size` only grows at its end.
// A function that hands out a context, queue, event, buffer or graph hands out one reference.
#pragma once

#include <tandem/abi/image.h>

#include <stddef.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

typedef struct tandem_device tandem_device; // lives as long as the process
typedef struct tandem_context tandem_context;
typedef struct tandem_queue tandem_queue;
typedef struct tandem_event tandem_event;
typedef struct tandem_buffer tandem_buffer;
typedef struct tandem_graph tandem_graph;

// The values of sycl::errc.
typedef enum tandem_status {
  TANDEM_SUCCESS,
  TANDEM_ERROR_RUNTIME,
  TANDEM_ERROR_KERNEL,
  TANDEM_ERROR_ACCESSOR,
  TANDEM_ERROR_ND_RANGE,
  TANDEM_ERROR_EVENT,
  TANDEM_ERROR_KERNEL_ARGUMENT,
  TANDEM_ERROR_BUILD,
  TANDEM_ERROR_INVALID,
  TANDEM_ERROR_MEMORY_ALLOCATION,
  TANDEM_ERROR_PLATFORM,
  TANDEM_ERROR_PROFILING,
  TANDEM_ERROR_FEATURE_NOT_SUPPORTED,
  TANDEM_ERROR_KERNEL_NOT_SUPPORTED,
  TANDEM_ERROR_BACKEND_MISMATCH,
} tandem_status;

// Explains this thread's latest failure.
const char *tandem_error_message(void);
// The std::error_category of libstdc++ that is named "sycl". Categories compare by address, so the
// libraries of a process have to share one.
const void *tandem_error_category(void);

// Something of the caller's that the runtime keeps. `release`, if not null, is called exactly once,
// with no lock held, also when the call that passed it fails.
typedef struct tandem_payload {
  void *data;
  void (*release)(void *data);
} tandem_payload;

// Devices

typedef enum tandem_device_type { TANDEM_DEVICE_CPU, TANDEM_DEVICE_GPU } tandem_device_type;

typedef enum tandem_capability {
  TANDEM_HAS_FP16 = 1,
  TANDEM_HAS_FP64 = 2,
  TANDEM_HAS_ATOMIC64 = 4,
  TANDEM_HAS_SHARED_ALLOCATIONS = 8,
  TANDEM_HAS_CONCURRENT_SHARED_ACCESS = 16,
  TANDEM_HAS_SYSTEM_ALLOCATIONS = 32,
  TANDEM_HAS_MATRIX_UNITS = 64,
  TANDEM_HAS_EARLY_LAUNCH = 128,
  TANDEM_HAS_INTEGRATED_MEMORY = 256,  // a GPU whose memory is the host's
  TANDEM_HAS_FLUSHED_SUBNORMALS = 512, // those of float may count as zero
  TANDEM_HAS_PARTS = 1024,             // see tandem_device_part
} tandem_capability;

typedef struct tandem_device_info {
  uint32_t size;
  uint32_t type;      // tandem_device_type
  const char *driver; // "cpu", "cuda"; a SYCL platform is the devices of one driver
  const char *name;
  const char *vendor;
  const char *driver_version;
  const char *architecture; // "x86-64-v3", "sm_90"
  const char *bus_id;       // "0000:01:00.0", or empty
  uint32_t index;           // within its driver
  uint32_t vendor_id;
  uint32_t capabilities; // tandem_capability bits
  uint32_t compute_units;
  uint32_t clock_mhz;
  uint32_t sub_group_sizes; // each power of two that is a size, or-ed together
  uint32_t max_group_size;
  uint32_t max_local_size[3];
  uint32_t max_object_bytes;
  uint32_t cache_line_bytes;
  uint64_t cache_bytes;
  uint64_t local_memory_bytes;
  uint64_t memory_bytes;
  uint64_t max_allocation_bytes;
  uint64_t vector_bytes; // of the registers that one work-item can fill; zero on a GPU
  // Of a kernel that requires none. Zero leaves it to the rule of TANDEM_USUAL_SUB_GROUP_SIZE.
  uint32_t usual_sub_group_size;
  uint32_t device_id;    // the PCI one, or zero if the driver does not say
  uint32_t matrix_lanes; // the size of sub-group whose tiles the matrix units take; zero if none
} tandem_device_info;

// The visible devices, best first. Fails if TANDEM_DEVICES is malformed or names nothing usable.
tandem_status tandem_devices(tandem_device *const **devices, size_t *count);
// One line for each driver or device that was passed over, with the reason.
const char *tandem_unusable_devices(void);
const tandem_device_info *tandem_device_describe(const tandem_device *device);
tandem_status tandem_device_free_memory(tandem_device *device, uint64_t *bytes);

// A sub-device of so many compute units. The same arguments give the same device.
tandem_status tandem_device_part(tandem_device *device, uint32_t first_unit, uint32_t units,
                                 tandem_device **part);
// Null unless it is a sub-device.
tandem_device *tandem_device_parent(const tandem_device *device);

typedef enum tandem_peer_access { TANDEM_PEER_ACCESS, TANDEM_PEER_ATOMICS } tandem_peer_access;

// Whether the device's kernels can use the peer's device memory, once that is enabled.
tandem_status tandem_peer_query(tandem_device *device, tandem_device *peer,
                                tandem_peer_access access, int *is_possible);
// Fails if it is in that state already.
tandem_status tandem_peer_enable(tandem_device *device, tandem_device *peer, int is_enabled);

// Contexts. `handler` holds the asynchronous handler; the runtime only stores it.

tandem_status tandem_context_create(tandem_device *const *devices, size_t count,
                                    tandem_payload handler, tandem_context **context);
tandem_status tandem_context_default(tandem_device *device, tandem_context **context);
void tandem_context_retain(tandem_context *context);
void tandem_context_release(tandem_context *context);
size_t tandem_context_devices(const tandem_context *context, tandem_device *const **devices);
void *tandem_context_handler(const tandem_context *context);

// Unified shared memory

typedef enum tandem_memory_kind {
  TANDEM_MEMORY_HOST,
  TANDEM_MEMORY_DEVICE,
  TANDEM_MEMORY_SHARED,
  TANDEM_MEMORY_UNKNOWN,
} tandem_memory_kind;

// Aligned to at least 256. Null on failure, with a message. Host memory needs no device.
void *tandem_allocate(tandem_context *context, tandem_device *device, tandem_memory_kind kind,
                      uint64_t bytes, uint64_t alignment);
tandem_status tandem_free(void *address);
tandem_memory_kind tandem_memory_describe(const tandem_context *context, const void *address,
                                          tandem_device **device);

// Where a device's copy of a device global lies. The first call makes it from the variable's bytes.
// The variable starts with a null pointer, which is the runtime's to use.
tandem_status tandem_global_address(void *variable, uint64_t bytes, tandem_device *device,
                                    void **address);

// Buffers

typedef enum tandem_access_mode {
  TANDEM_ACCESS_READ = 1,
  TANDEM_ACCESS_WRITE = 2,
  TANDEM_ACCESS_DISCARD = 4, // the whole buffer's earlier contents are not needed
} tandem_access_mode;

typedef struct tandem_access {
  tandem_buffer *buffer;
  uint32_t mode; // tandem_access_mode bits
} tandem_access;

// `host_memory`, if not null, holds the first contents and serves as the host's copy.
tandem_status tandem_buffer_create(uint64_t bytes, void *host_memory, tandem_buffer **buffer);
void tandem_buffer_retain(tandem_buffer *buffer);
// Never waits; commands hold references of their own.
void tandem_buffer_release(tandem_buffer *buffer);
// Where the buffer lies for a device, or for the host if that is null. It never moves.
tandem_status tandem_buffer_address(tandem_buffer *buffer, tandem_device *device, void **address);
// Waits for conflicting earlier uses and brings the host's copy up to date. Conflicting later uses
// wait until `hold` goes to tandem_buffer_close.
tandem_status tandem_buffer_open(tandem_access access, tandem_event **hold);
void tandem_buffer_close(tandem_event *hold);
// Waits for every use so far, and moves no data.
tandem_status tandem_buffer_wait(tandem_buffer *buffer);

// Commands

// The kernel object is copied. Sizes are checked against the device and the kernel.
typedef struct tandem_launch {
  uint32_t size;
  tandem_kernel *kernel;
  const void *object;
  uint64_t global_size[3];
  uint64_t local_size[3]; // read only for TANDEM_FORM_ND_RANGE
  uint64_t local_bytes;
  // Device memory for this launch alone, aligned to 256. Its first 256 bytes are zero at the
  // start, and the kernel leaves them so. A kernel that starts early touches it only after
  // __tandem_wait_for_predecessor.
  uint64_t scratch_bytes;
} tandem_launch;

// extent[0] bytes in each of extent[1] rows in each of extent[2] slices. Pitches are in bytes.
typedef struct tandem_copy {
  uint32_t size;
  void *destination;
  const void *source;
  uint64_t extent[3];
  uint64_t destination_pitch[2];
  uint64_t source_pitch[2];
} tandem_copy;

// The pattern, of any length, is copied.
typedef struct tandem_fill {
  uint32_t size;
  void *destination;
  const void *pattern;
  uint64_t pattern_bytes;
  uint64_t count;
} tandem_fill;

typedef struct tandem_prefetch {
  uint32_t size;
  const void *address;
  uint64_t bytes;
} tandem_prefetch;

// `run` gets the command's payload data, and returns what it threw, or null data.
typedef struct tandem_host_task {
  uint32_t size;
  tandem_payload (*run)(void *data);
  uint32_t uses_device_copies; // of its buffers, instead of the host's
} tandem_host_task;

typedef enum tandem_command_kind {
  TANDEM_COMMAND_NONE,    // only its dependencies and accesses
  TANDEM_COMMAND_BARRIER, // after all earlier commands of its queue, and before all later ones
  TANDEM_COMMAND_LAUNCH,
  TANDEM_COMMAND_COPY,
  TANDEM_COMMAND_FILL,
  TANDEM_COMMAND_PREFETCH,
  TANDEM_COMMAND_HOST_TASK,
  TANDEM_COMMAND_GRAPH,         // the operation is a tandem_graph
  TANDEM_COMMAND_NATIVE_LAUNCH, // see native.h
} tandem_command_kind;

typedef struct tandem_command {
  uint32_t size;
  uint32_t kind;         // tandem_command_kind
  const void *operation; // the struct that `kind` names
  tandem_event *const *dependencies;
  size_t dependency_count;
  const tandem_access *accesses; // a buffer may appear more than once
  size_t access_count;
  tandem_payload payload; // kept until the command has ended
} tandem_command;

// Queues

typedef enum tandem_queue_flag {
  TANDEM_QUEUE_IN_ORDER = 1,
  TANDEM_QUEUE_PROFILING = 2,
} tandem_queue_flag;

typedef struct tandem_queue_info {
  uint32_t size;
  uint32_t flags; // tandem_queue_flag bits
  tandem_context *context;
  tandem_device *device;
  void *handler;
} tandem_queue_info;

// What went wrong after a submit had returned. The taker releases `thrown`.
typedef struct tandem_async_error {
  uint32_t size;
  uint32_t status;       // tandem_status; tandem_error_message has its text
  tandem_payload thrown; // null data unless a host task threw
} tandem_async_error;

tandem_status tandem_queue_create(tandem_context *context, tandem_device *device, uint32_t flags,
                                  tandem_payload handler, tandem_queue **queue);
void tandem_queue_retain(tandem_queue *queue);
// Never waits; submitted work still runs.
void tandem_queue_release(tandem_queue *queue);
const tandem_queue_info *tandem_queue_describe(const tandem_queue *queue);
// Never waits for a host task or a host accessor. `event` may be null.
tandem_status tandem_queue_submit(tandem_queue *queue, const tandem_command *command,
                                  tandem_event **event);
// Fails if the device has failed.
tandem_status tandem_queue_wait(tandem_queue *queue);
// Whether every command has ended. Never waits.
int tandem_queue_is_empty(tandem_queue *queue);
// A GPU cuts each later launch into at least so many, as far as those fill it. Returns the count
// before.
uint32_t tandem_queue_set_launch_parts(tandem_queue *queue, uint32_t parts);
// Returns 1 and removes the oldest error, or returns 0.
int tandem_queue_take_error(tandem_queue *queue, tandem_async_error *error);

// Events

typedef enum tandem_event_state {
  TANDEM_EVENT_SUBMITTED,
  TANDEM_EVENT_RUNNING,
  TANDEM_EVENT_COMPLETE,
} tandem_event_state;

void tandem_event_retain(tandem_event *event);
void tandem_event_release(tandem_event *event);
tandem_status tandem_event_wait(tandem_event *event);
tandem_event_state tandem_event_poll(tandem_event *event);
// Valid while the event is held.
tandem_queue *tandem_event_queue(const tandem_event *event);
// The commands for which this one is still held back. Writes at most `room`, and returns how many
// it would write.
size_t tandem_event_predecessors(tandem_event *event, tandem_event **predecessors, size_t room);
// The other queues that held errors when this command followed one of theirs, directly or not. Null
// past the last. For an event that has been waited for, and valid while it is held.
tandem_queue *tandem_event_troubled_queue(const tandem_event *event, size_t index);
// Waits, then gives the times of submission, start and end.
tandem_status tandem_event_times(tandem_event *event, uint64_t nanoseconds[3]);

// Graphs. Between begin and end, an in-order queue records launches, copies and fills instead of
// running them, and refuses other commands, accesses and dependencies from outside.

tandem_status tandem_graph_begin(tandem_queue *queue);
int tandem_queue_is_recording(const tandem_queue *queue);
tandem_status tandem_graph_end(tandem_queue *queue, tandem_graph **graph);
void tandem_graph_retain(tandem_graph *graph);
// Never waits; a replay in flight still ends.
void tandem_graph_release(tandem_graph *graph);

// Kernels

// Whether the program holds code of this kernel that the device can run. `target`, if not null,
// receives that code's target, such as "cpu" or "sm_90a". Loads nothing.
int tandem_kernel_runs_on(tandem_kernel *kernel, tandem_device *device, const char **target);
// The most work-items that a group of this kernel can have. Loads it.
tandem_status tandem_kernel_max_group_size(tandem_kernel *kernel, tandem_device *device,
                                           uint64_t *items);
void tandem_kernel_register(tandem_kernel *kernel);
// The registered kernels, one for each identity. Writes at most `room`, and returns their number.
size_t tandem_kernels(tandem_kernel **kernels, size_t room);
// Null if none is registered.
tandem_kernel *tandem_kernel_find(const void *identity);
// Waits for the kernel's launches, and forgets it: its library is being closed.
void tandem_kernel_unload(tandem_kernel *kernel);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
