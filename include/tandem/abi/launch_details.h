#pragma once

#include <tandem/abi/image.h>

// The third parameter of a SPIR-V or an AMDGCN entry, after the kernel object and the tandem_frame.
typedef struct tandem_launch_details {
  uint32_t local_size[3];
  // SPIR-V cannot stop a kernel, and on AMD's GPUs that would end the process. A work-item that
  // aborts sets this word of host memory, and returns.
  uint32_t *aborted;
} tandem_launch_details;
