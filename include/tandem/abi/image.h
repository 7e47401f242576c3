// What the compiler stores in a program for each kernel, and how a driver calls it.
//
// Compiled programs outlive releases: a struct that starts with `size` only grows at its end, and
// any other change raises TANDEM_IMAGE_VERSION. Axis 0 is the fastest-varying one throughout, which
// is SYCL's last dimension.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TANDEM_IMAGE_VERSION = 1, TANDEM_IMAGE_MAGIC = 0x4d444e54 }; // "TNDM"

typedef enum tandem_image_format {
  TANDEM_IMAGE_PTX = 1,
  TANDEM_IMAGE_SPIRV = 2,
  TANDEM_IMAGE_AMDGCN = 3,
  TANDEM_IMAGE_BITCODE = 4,      // reserved for code that a link step finishes
  TANDEM_IMAGE_VULKAN = 5,       // see vulkan.h
  TANDEM_IMAGE_RELATIVE_PTX = 6, // PTX, stored with its registers numbered by distance
} tandem_image_format;

// One kernel for one target, in the section "tandem_images", aligned to 8 bytes. It holds no
// addresses, so it can be read from the file. After `size` bytes of header come `name_bytes` of the
// kernel's readable name, then a zstd frame of `stored_bytes`.
typedef struct tandem_image {
  uint32_t magic;
  uint32_t size;
  uint32_t version;
  uint32_t format; // tandem_image_format
  char target[24]; // "sm_80", "sm_90a"; padded with zeros
  char entry[64];  // the kernel's symbol in the code; padded with zeros
  uint32_t static_local_bytes;
  uint32_t name_bytes;
  uint64_t stored_bytes;
  uint64_t code_bytes;
} tandem_image;

// The hidden argument of every launch. A GPU entry takes two parameters by value: the kernel
// object (at least one byte), then this. A driver cuts a launch beyond the device's grid into
// several that differ only in `group_offset`.
typedef struct tandem_frame {
  uint64_t group_offset[3];
  uint64_t group_count[3]; // of the whole launch
  uint64_t global_size[3]; // of the whole launch; a plain range may end inside its last group
  void *scratch;           // see tandem_launch::scratch_bytes
  void *globals;           // reserved
  const void *constants;   // reserved
} tandem_frame;

// A thread's share of a CPU launch: the groups [first_group, end_group), numbered along axis 0
// first. Both memories are the thread's own and aligned to TANDEM_LOCAL_ALIGNMENT.
typedef struct tandem_cpu_work {
  uint64_t first_group;
  uint64_t end_group;
  uint32_t local_size[3];
  void *local_memory; // the launch's local_bytes
  void *workspace;    // see tandem_cpu_code
} tandem_cpu_work;

enum { TANDEM_LOCAL_ALIGNMENT = 1024 };

// The CPU's limit on a launch's local bytes, which no supported GPU exceeds. Compiled kernels rely
// on it to tell local addresses from others.
enum { TANDEM_MOST_LOCAL_BYTES = 256 << 10 };

// A kernel that requires no size of sub-group gets this one, or the device's smallest if it lacks
// it.
enum { TANDEM_USUAL_SUB_GROUP_SIZE = 16 };

typedef enum tandem_instruction_set {
  TANDEM_ISA_BASELINE = 0, // whatever the rest of the file was compiled for
  TANDEM_ISA_X86_64_V3 = 1,
  TANDEM_ISA_X86_64_V4 = 2,
  TANDEM_ISA_ARMV8 = 3,   // NEON
  TANDEM_ISA_ARMV8_2 = 4, // with dot products, halves and atomics
} tandem_instruction_set;

// The shapes of work-group that some code is for. A row is a group's extent along axis 0.
typedef struct tandem_cpu_groups {
  uint32_t least_row;
  uint32_t least_items;
  uint32_t row_multiple; // unless the group has only one row
} tandem_cpu_groups;

static inline bool tandem_cpu_groups_admit(const tandem_cpu_groups *groups, const uint32_t *size) {
  const uint64_t rows = (uint64_t)size[1] * size[2];
  return size[0] >= groups->least_row && size[0] * rows >= groups->least_items &&
         (rows == 1 || size[0] % groups->row_multiple == 0);
}

// A kernel as ordinary host code, which runs `lanes` work-items at a time. Its workspace holds
// group_bytes, plus item_bytes for each vector that the rows of a group would fill, rounded up to a
// multiple of 64 vectors. A launch takes the last of a kernel's codes that suits it.
typedef struct tandem_cpu_code {
  uint32_t size;
  uint32_t instruction_set; // tandem_instruction_set
  uint64_t group_bytes;
  uint64_t item_bytes;
  void (*entry)(const void *object, const tandem_frame *frame, const tandem_cpu_work *work);
  uint32_t lanes;
  tandem_cpu_groups groups;
} tandem_cpu_code;

typedef enum tandem_kernel_form {
  TANDEM_FORM_SINGLE_TASK = 0,
  // The runtime picks the group shape, and the compiler skips work-items past `global_size`.
  TANDEM_FORM_RANGE = 1,
  TANDEM_FORM_ND_RANGE = 2,
} tandem_kernel_form;

typedef enum tandem_kernel_trait {
  TANDEM_KERNEL_USES_FP16 = 1,
  TANDEM_KERNEL_USES_FP64 = 2,
  TANDEM_KERNEL_USES_ATOMIC64 = 4,
  // It calls __tandem_wait_for_predecessor, so it may start while the kernel before it still runs.
  TANDEM_KERNEL_STARTS_EARLY = 8,
  // It calls code of another file, and holds none until the link step replaces its descriptor.
  TANDEM_KERNEL_AWAITS_LINK = 16,
  // Its PTX divides each warp into sub-groups of the size that it requires.
  TANDEM_KERNEL_DIVIDES_WARPS = 32,
  // Its Vulkan and SPIR-V code needs tandem_device_info::matrix_lanes to be its sub-group size.
  TANDEM_KERNEL_USES_TILES = 64,
} tandem_kernel_trait;

typedef enum tandem_hidden_kind {
  TANDEM_HIDDEN_DEVICE_GLOBAL = 0,           // the address of the device's copy of the variable
  TANDEM_HIDDEN_SPECIALIZATION_CONSTANT = 1, // a value of the variable's size
} tandem_hidden_kind;

// Something that a launch puts into the kernel object, after the program's own bytes.
typedef struct tandem_hidden_argument {
  void *variable; // on the host
  uint64_t variable_bytes;
  uint32_t kind;   // tandem_hidden_kind
  uint32_t offset; // in the object
} tandem_hidden_argument;

// Writable and private to its object file. A constructor of that file passes it to
// tandem_kernel_register, and a destructor to tandem_kernel_unload.
typedef struct tandem_kernel {
  uint32_t size;
  uint32_t version;
  const char *name; // readable
  uint32_t object_bytes;
  uint32_t form;                    // tandem_kernel_form
  uint32_t dimensions;              // axes from this one on have extent 1
  uint32_t traits;                  // tandem_kernel_trait bits
  uint32_t required_local_size[3];  // zeros if any will do
  uint32_t required_sub_group_size; // zero if any will do
  uint32_t cpu_code_count;
  uint32_t image_count;
  const tandem_cpu_code *const *cpu_code;
  const tandem_image *const *images;
  void *runtime_state; // starts null; the runtime keeps what it loaded here

  const void *identity;      // the same for every kernel of one name
  uint32_t required_aspects; // bit n stands for the value n of sycl::aspect
  uint32_t hidden_count;     // `object_bytes` includes these
  const tandem_hidden_argument *hidden;
  uint32_t max_group_size; // zero if the kernel names none
  uint32_t reserved;

  // A line for each optional target that could not hold it: the target, ": " and the reason.
  const char *refusals; // null if there is none
} tandem_kernel;

// What one file gives the link step: its SYCL_EXTERNAL functions, and its kernels that call those
// of other files. These lie in the section "tandem_external", each followed by LLVM bitcode.
typedef struct tandem_external_code {
  uint32_t kernel_count;
  uint32_t bitcode_bytes; // a multiple of 4, which is also the alignment
} tandem_external_code;
