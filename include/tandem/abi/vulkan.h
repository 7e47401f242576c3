// What a kernel's Vulkan image holds, and how a driver calls it.
//
// A work-group is launched along axis 0 alone, as with the target spirv. Kernels and the host hold
// the same pointers. A kernel adds the launch's `bias` to one in order to reach global memory.
#pragma once

#include <tandem/abi/launch_details.h>

// What a device may lack. A module holds code for both cases, and asks which one applies. A driver
// has to take the instructions of a missing feature out, and adds the modes of floating point.
typedef enum tandem_vulkan_feature {
  TANDEM_VULKAN_FUSED_FLOAT = 1, // the instruction Fma rounds once
  TANDEM_VULKAN_FUSED_DOUBLE = 2,
  TANDEM_VULKAN_FLOAT16 = 4, // a float can be rounded to the nearest half
  TANDEM_VULKAN_FLOAT_ATOMIC_ADD = 8,
  TANDEM_VULKAN_DOUBLE_ATOMIC_ADD = 16,
} tandem_vulkan_feature;

enum { TANDEM_VULKAN_SPECIALIZED_WORDS = 32 };

// The specialization constants, each with its index for an id.
typedef struct tandem_vulkan_specialization {
  uint32_t group_items;
  uint32_t local_size[3];
  uint32_t local_bytes;    // all of them; a multiple of 16, and not zero
  uint32_t scratch_offset; // of the image's own, which follow the launch's; a multiple of 128
  uint32_t sub_group_size;
  uint32_t hardware_sub_group_size;                // a multiple of that
  uint32_t features;                               // tandem_vulkan_feature bits
  uint32_t tile_depth;                             // K of the device's cooperative matrices
  uint32_t words[TANDEM_VULKAN_SPECIALIZED_WORDS]; // that tandem_vulkan_code::specialized names
} tandem_vulkan_specialization;

// What tandem_launch_details::aborted points to.
typedef struct tandem_vulkan_failure {
  uint32_t aborted;
  const char *message; // of a failed assertion, among the kernel's constants
} tandem_vulkan_failure;

enum { TANDEM_VULKAN_OUTPUT_WORDS = 1 << 17 };

// Each call to printf adds its number of arguments, and then those, with the format first.
typedef struct tandem_vulkan_output {
  uint32_t used; // beyond the room if calls were dropped
  uint64_t words[TANDEM_VULKAN_OUTPUT_WORDS];
} tandem_vulkan_output;

// A kernel's parameters are this, and its object at TANDEM_VULKAN_OBJECT_OFFSET.
typedef struct tandem_vulkan_launch {
  tandem_frame frame;
  tandem_launch_details details;
  const void *constants;
  tandem_vulkan_output *output;
  uint32_t bias; // its upper half; the lower is zero
  // If they are in a buffer: its address on the device. TANDEM_VULKAN_PARAMETER_BYTES can be read.
  uint64_t parameters;
} tandem_vulkan_launch;

enum { TANDEM_VULKAN_OBJECT_OFFSET = 256, TANDEM_VULKAN_CONSTANT_ALIGNMENT = 256 };

// The least that Vulkan allows.
enum { TANDEM_VULKAN_PUSHED_WORDS = 32, TANDEM_VULKAN_PARAMETER_BYTES = 16384 };

typedef enum tandem_vulkan_trait {
  // It reads its parameters from the uniform buffer with binding 0 in set 0, and none are pushed.
  TANDEM_VULKAN_PARAMETERS_IN_BUFFER = 1,
  TANDEM_VULKAN_USES_SUB_GROUPS = 2,
  TANDEM_VULKAN_PRINTS = 4,
  TANDEM_VULKAN_ASKS_FOR_FEATURES = 8,
} tandem_vulkan_trait;

// The start of an image's code. After `size` bytes come a module of SPIR-V 1.6 whose entry is
// "main", the constants, and the 32-bit offset of each pointer among them. Those count from the
// constants' start.
typedef struct tandem_vulkan_code {
  uint32_t size;
  uint32_t module_bytes;
  uint32_t constant_bytes;
  uint32_t pointer_count;
  uint32_t traits;         // tandem_vulkan_trait bits
  uint32_t sub_group_size; // that it requires, which may differ from other targets'; or zero
  uint32_t pushed_count;
  uint16_t pushed[TANDEM_VULKAN_PUSHED_WORDS]; // which 32-bit word of the parameters each one is
  uint32_t specialized_count;
  uint16_t specialized[TANDEM_VULKAN_SPECIALIZED_WORDS]; // likewise; they lie in the object
} tandem_vulkan_code;
