// The entry points that exchange objects with the vendors' interfaces. The rules of runtime.h hold.
//
// A handle that comes out is zero where a driver has none, and OpenCL's come with a reference. Of
// one that goes in, Tandem takes a reference in OpenCL; elsewhere it must outlive its use.
#pragma once

#include <tandem/abi/runtime.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

// Devices and contexts

tandem_status tandem_device_native_platform(tandem_device *device, uintptr_t *handle);
tandem_status tandem_device_native(tandem_device *device, uintptr_t *handle);
tandem_status tandem_device_native_context(tandem_device *device, uintptr_t *handle);
// That of its first device.
tandem_status tandem_context_native(tandem_context *context, uintptr_t *handle);
// Makes a context of the first of these devices that lies in the native one.
tandem_status tandem_context_adopt(tandem_device *const *devices, size_t count, uintptr_t handle,
                                   tandem_payload handler, tandem_context **context);
// A queue of an adopted context may name a twin of the visible device, which this gives.
tandem_device *tandem_device_visible(tandem_device *device);

// Queues and events

// Also makes the device this thread's current one, for drivers that have such. From then on, waits
// for the queue and its host tasks cover what the caller adds to the stream.
tandem_status tandem_queue_native(tandem_queue *queue, uintptr_t *handle);
// Makes an in-order queue whose commands go to this stream, and whose waits cover all of it.
tandem_status tandem_queue_adopt(tandem_context *context, uintptr_t handle, tandem_payload handler,
                                 tandem_queue **queue);
// Waits until the command needs nothing more from the host. Zero past the last handle. They stay
// valid while the event is held.
tandem_status tandem_event_native(tandem_event *event, size_t index, uintptr_t *handle);
// Makes an event that is complete when all of these are.
tandem_status tandem_event_adopt(tandem_context *context, const uintptr_t *handles, size_t count,
                                 tandem_event **event);

// Memory, programs and kernels

typedef enum tandem_native_kind {
  TANDEM_NATIVE_MEMORY,
  TANDEM_NATIVE_PROGRAM,
  TANDEM_NATIVE_KERNEL,
} tandem_native_kind;

// The program or the kernel that a context's first device runs. Loads it.
tandem_status tandem_kernel_native(tandem_kernel *kernel, tandem_context *context,
                                   tandem_native_kind kind, uintptr_t *handle);
// What the vendor's functions take for this memory of the queue's device. It comes with no
// reference, and lasts until the calling host task ends.
tandem_status tandem_task_native_memory(tandem_queue *queue, void *address, uint64_t bytes,
                                        uintptr_t *handle);

// One of these three that the program made itself, with OpenCL or Level Zero.
typedef struct tandem_native tandem_native;

typedef struct tandem_native_info {
  uint32_t size;
  uint32_t argument_count; // of a kernel
  uint64_t max_group_size; // of a kernel
  uint64_t bytes;          // of memory
  tandem_kernel *kernel;   // has only the name and the required sizes
} tandem_native_info;

// Builds a program that has not been built.
tandem_status tandem_native_adopt(tandem_context *context, tandem_native_kind kind,
                                  uintptr_t handle, tandem_native **native);
void tandem_native_retain(tandem_native *native);
void tandem_native_release(tandem_native *native);
const tandem_native_info *tandem_native_describe(const tandem_native *native);
tandem_status tandem_native_handle(tandem_native *native, uintptr_t *handle);
// These copy the first bytes of memory, and wait for that.
tandem_status tandem_native_read(tandem_native *memory, void *destination, uint64_t bytes);
tandem_status tandem_native_write(tandem_native *memory, const void *source, uint64_t bytes);

typedef enum tandem_argument_kind {
  TANDEM_ARGUMENT_VALUE,   // `bytes` bytes at `data`
  TANDEM_ARGUMENT_POINTER, // `data` itself
  TANDEM_ARGUMENT_LOCAL,   // `bytes` bytes of local memory
} tandem_argument_kind;

typedef struct tandem_argument {
  uint32_t index;
  uint32_t kind; // tandem_argument_kind
  const void *data;
  uint64_t bytes;
} tandem_argument;

// The command's payload keeps the kernel and the arguments. Axis 0 is the fastest.
typedef struct tandem_native_launch {
  uint32_t size;
  uint32_t dimensions;
  tandem_native *kernel;
  const tandem_argument *arguments; // the others keep the values that they have
  size_t argument_count;
  uint64_t global_size[3];
  uint64_t local_size[3]; // zeros leave it to the driver
} tandem_native_launch;

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
