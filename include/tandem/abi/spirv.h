// How a driver calls a kernel's SPIR-V image.
//
// A work-group is launched along axis 0 alone, with as many work-items as its shape holds. That
// makes sub-groups runs of consecutive linear ids on every device. The kernel recovers the shape.
#pragma once

#include <tandem/abi/launch_details.h>

typedef enum tandem_spirv_parameter {
  TANDEM_SPIRV_OBJECT, // by value, padded to a multiple of 8 bytes, and at least 8
  TANDEM_SPIRV_FRAME,  // tandem_frame, by value
  TANDEM_SPIRV_LAUNCH, // tandem_launch_details, by value
  // The launch's local bytes and TANDEM_LOCAL_ALIGNMENT more, within which the kernel aligns them.
  // A launch without any passes 8.
  TANDEM_SPIRV_LOCAL_MEMORY,
} tandem_spirv_parameter;

// Of a kernel that uses sub-groups and requires no size. Every Intel GPU has it.
enum { TANDEM_SPIRV_SUB_GROUP_SIZE = 16 };

// An OpSourceExtension. It marks a kernel in which some sub-groups of a work-group might shuffle,
// vote or synchronise while others do not, even though all of them are full.
#define TANDEM_SPIRV_SUB_GROUPS_DIVERGE "tandem_sub_groups_diverge"
