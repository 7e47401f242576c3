// Functions that have no definition anywhere: the compiler replaces each call for each target.
//
// An argument marked "literal" is a constant expression at the call. One marked "folds" is constant
// once the kernel is inlined. An axis may be any value from 0 to 2 that is known only at run time.
// In host code the target queries, atomics, fences and approximations work; the rest return zero.
#pragma once

#include <tandem/abi/image.h>

typedef enum tandem_target {
  TANDEM_TARGET_HOST = 0, // outside any kernel
  TANDEM_TARGET_CPU = 1,
  TANDEM_TARGET_PTX = 2,
  TANDEM_TARGET_SPIRV = 3,
  TANDEM_TARGET_AMDGCN = 4,
  TANDEM_TARGET_VULKAN = 5,
} tandem_target;

typedef enum tandem_memory_order {
  TANDEM_ORDER_RELAXED,
  TANDEM_ORDER_ACQUIRE,
  TANDEM_ORDER_RELEASE,
  TANDEM_ORDER_ACQ_REL,
  TANDEM_ORDER_SEQ_CST,
} tandem_memory_order;

typedef enum tandem_memory_scope {
  TANDEM_SCOPE_WORK_ITEM,
  TANDEM_SCOPE_SUB_GROUP,
  TANDEM_SCOPE_WORK_GROUP,
  TANDEM_SCOPE_DEVICE,
  TANDEM_SCOPE_SYSTEM,
} tandem_memory_scope;

typedef enum tandem_address_space {
  TANDEM_SPACE_GLOBAL, // constants too
  TANDEM_SPACE_LOCAL,
  TANDEM_SPACE_PRIVATE,
} tandem_address_space;

typedef enum tandem_atomic_operation {
  TANDEM_ATOMIC_LOAD,
  TANDEM_ATOMIC_STORE,
  TANDEM_ATOMIC_EXCHANGE,
  TANDEM_ATOMIC_ADD,
  TANDEM_ATOMIC_AND,
  TANDEM_ATOMIC_OR,
  TANDEM_ATOMIC_XOR,
  TANDEM_ATOMIC_MIN,
  TANDEM_ATOMIC_MAX,
} tandem_atomic_operation;

typedef enum tandem_atomic_type {
  TANDEM_ATOMIC_I32,
  TANDEM_ATOMIC_U32,
  TANDEM_ATOMIC_F32,
  TANDEM_ATOMIC_I64,
  TANDEM_ATOMIC_U64,
  TANDEM_ATOMIC_F64,
} tandem_atomic_type;

typedef enum tandem_approximation {
  TANDEM_APPROXIMATE_EXP2,
  TANDEM_APPROXIMATE_LOG2,
  TANDEM_APPROXIMATE_RECIPROCAL,
  TANDEM_APPROXIMATE_SQRT,
  TANDEM_APPROXIMATE_RSQRT,
  TANDEM_APPROXIMATE_SIN,
  TANDEM_APPROXIMATE_COS,
} tandem_approximation;

#define TANDEM_QUERY noexcept __attribute__((const))

extern "C" {

// Makes `entry` a kernel whose object has the given size and alignment. All are literal.
// `identity` is the address of a variable that stands for the kernel's name.
tandem_kernel *__tandem_kernel(void (*entry)(const void *object), uint32_t object_bytes,
                               uint32_t object_alignment, uint32_t form, uint32_t dimensions,
                               const void *identity = nullptr) noexcept;

// Folded before anything else, so a branch for another target may hold what this one cannot run.
uint32_t __tandem_target() TANDEM_QUERY;       // tandem_target
uint32_t __tandem_architecture() TANDEM_QUERY; // 80 for sm_80, 90 for sm_90 and sm_90a; else zero
uint32_t __tandem_architecture_is_exact() TANDEM_QUERY; // 1 for sm_90a: no later device runs it

uint64_t __tandem_global_id(uint32_t axis) TANDEM_QUERY;
uint64_t __tandem_global_size(uint32_t axis) TANDEM_QUERY;
uint64_t __tandem_group_id(uint32_t axis) TANDEM_QUERY;
uint64_t __tandem_group_count(uint32_t axis) TANDEM_QUERY;
uint32_t __tandem_local_id(uint32_t axis) TANDEM_QUERY;
uint32_t __tandem_local_size(uint32_t axis) TANDEM_QUERY;

// Sub-groups are runs of this many consecutive linear local ids; the last may be short. It folds,
// or for Vulkan is one of a few values that give a bound to whatever has to.
uint32_t __tandem_sub_group_width() TANDEM_QUERY;
uint32_t __tandem_sub_group_id() TANDEM_QUERY;
uint32_t __tandem_lane() TANDEM_QUERY;

// Every member of the group or sub-group that has not returned must reach these together.
// Barriers order the memory accesses of those who meet.
void __tandem_group_barrier() noexcept;
void __tandem_sub_group_barrier() noexcept;
// For Vulkan: a group barrier that orders only local memory.
void __tandem_local_barrier() noexcept;
// A lane that does not exist yields an unspecified value, never undefined behaviour.
uint32_t __tandem_shuffle(uint32_t value, uint32_t lane) noexcept;
uint32_t __tandem_shuffle_xor(uint32_t value, uint32_t lane_mask) noexcept;
uint64_t __tandem_ballot(uint32_t vote) noexcept;
// Only the lanes that have a bit in `members` reach these together. The caller is one of them.
void __tandem_barrier_among(uint64_t members) noexcept;
uint32_t __tandem_shuffle_among(uint32_t value, uint32_t lane, uint64_t members) noexcept;
// The lanes that reach this by the same branches and in the same rounds. Only the CPU has it.
uint64_t __tandem_converged_lanes() noexcept;

// The launch's local memory, aligned to TANDEM_LOCAL_ALIGNMENT.
void *__tandem_local_memory() TANDEM_QUERY;
// Further local memory, one block shared by all calls in a kernel, as large as the largest request
// and aligned to 128. `bytes` folds.
void *__tandem_group_scratch(uint32_t bytes) TANDEM_QUERY;
// Local memory of its own for each call that inlining leaves, aligned to 128. `bytes` is literal.
void *__tandem_group_variable(uint32_t bytes) noexcept __attribute__((noduplicate, nomerge));
// The same, but one for all calls that name the same variable, which folds.
void *__tandem_named_group_variable(const void *variable, uint32_t bytes) TANDEM_QUERY;
// tandem_frame::scratch
void *__tandem_launch_scratch() TANDEM_QUERY;
// 1 if an address that the work-item may access is not in that tandem_address_space, else 0.
uint32_t __tandem_lies_outside(const volatile void *address, uint32_t space) TANDEM_QUERY;

// Both take an address inside a global variable, which folds, and make that variable a
// tandem_hidden_argument. They give the same place in the device's copy, or in the launch's value.
void *__tandem_device_global(const void *address) TANDEM_QUERY;
const void *__tandem_specialization_constant(const void *address) noexcept;

// Values travel as their bits, zero-extended; the result is the earlier value. `operation` and
// `type` are literal. An order or scope that does not fold is taken as the strongest.
uint64_t __tandem_atomic(uint32_t operation, uint32_t type, void *address, uint64_t value,
                         uint32_t order, uint32_t scope) noexcept;
uint64_t __tandem_compare_exchange(uint32_t type, void *address, uint64_t expected,
                                   uint64_t desired, uint32_t order, uint32_t scope) noexcept;
void __tandem_fence(uint32_t order, uint32_t scope) noexcept;

// The hardware's quick form where there is one. `function` is literal. On the CPU each is as
// precise as the full function must be.
float __tandem_approximate(uint32_t function, float x) TANDEM_QUERY;
// The sum of the products of two words' signed bytes. PTX and SPIR-V lack it.
int32_t __tandem_dot_bytes(uint32_t a, uint32_t b) TANDEM_QUERY;

// Two halves in a word, on Vulkan where the first gives 1. AMD has the last too.
uint32_t __tandem_has_half_pairs() TANDEM_QUERY;
uint32_t __tandem_pack_halves(float first, float second) TANDEM_QUERY;
uint32_t __tandem_multiply_add_halves(uint32_t a, uint32_t b, uint32_t c) TANDEM_QUERY;

// For Vulkan: the words of the kernel's object from which `word` comes are worth compiling for.
void __tandem_specialize_on(uint32_t word) noexcept;

// The matrix units of Vulkan, SPIR-V and AMD; see <sycl/ext/tandem/native_tile.hpp>. The size of
// sub-group that the kernel requires decides the tile's shape. `share` is the lane's private part.
// The other pointers are local; they and the strides, in elements, are multiples of 16 bytes.
void __tandem_tile_load(float *share, const float *first, uint32_t stride) noexcept;
void __tandem_tile_store(const float *share, float *first, uint32_t stride) noexcept;
void __tandem_tile_multiply_add(float *share, const void *left, const void *right,
                                uint32_t stride) noexcept;
// How many halves of each row a product reads: 16, or perhaps 8 with sub-groups of 8.
uint32_t __tandem_tile_depth() TANDEM_QUERY;

// Returns when the kernel before this one in its queue has ended and its writes are visible.
// See TANDEM_KERNEL_STARTS_EARLY. Both do nothing on a target that never starts kernels early.
void __tandem_wait_for_predecessor() noexcept;
void __tandem_release_successor() noexcept;
}
