// Hopper's product of four sub-groups, which names every accumulator in its text.
#pragma once

#include <sycl/ext/tandem/matrix.hpp>

#include <cstdint>

#define TANDEM_NAMES_32 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define TANDEM_NAMES_64                                                                            \
  TANDEM_NAMES_32 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, "  \
                  "%31"
#define TANDEM_NAMES_128                                                                           \
  TANDEM_NAMES_64                                                                                  \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"               \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define TANDEM_NAMES_256                                                                           \
  TANDEM_NAMES_128                                                                                 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"               \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"               \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, "       \
  "%111"                                                                                           \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, "         \
  "%126, %127"

#define TANDEM_SUMS_8(i)                                                                           \
  "+r"(sums[i].element[0]), "+r"(sums[i].element[1]), "+r"(sums[i].element[2]),                    \
      "+r"(sums[i].element[3])
#define TANDEM_SUMS_32(i)                                                                          \
  TANDEM_SUMS_8(i), TANDEM_SUMS_8((i) + 1), TANDEM_SUMS_8((i) + 2), TANDEM_SUMS_8((i) + 3)
#define TANDEM_SUMS_64(i) TANDEM_SUMS_32(i), TANDEM_SUMS_32((i) + 4)
#define TANDEM_SUMS_128(i) TANDEM_SUMS_64(i), TANDEM_SUMS_64((i) + 8)
#define TANDEM_SUMS_256(i) TANDEM_SUMS_128(i), TANDEM_SUMS_128((i) + 16)

#define TANDEM_WGMMA(columns, type)                                                                \
  TANDEM_PTX("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type                 \
             " {" TANDEM_NAMES_##columns                                                           \
             "}, {%[a0], %[a1], %[a2], %[a3]}, %[b], 1, 1, 1, %[t];" : TANDEM_SUMS_##columns(      \
                 0) : [a0] "r"(left.block[0].bits),                                                \
             [a1] "r"(left.block[1].bits), [a2] "r"(left.block[2].bits),                           \
             [a3] "r"(left.block[3].bits), [b] "r"(descriptor), [t] "n"(Transposed ? 1 : 0))

#define TANDEM_WGMMA_OF_PANELS(columns, type)                                                      \
  TANDEM_PTX("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." type "." type                 \
             " {" TANDEM_NAMES_##columns                                                           \
             "}, %[a], %[b], 1, 1, 1, 0, %[t];" : TANDEM_SUMS_##columns(0) : [a] "r"(left),        \
             [b] "r"(descriptor), [t] "n"(Transposed ? 1 : 0))

#define TANDEM_DEFINE_WGMMA(columns)                                                               \
  template <bool Transposed, tile_number Number>                                                   \
  void wgmma(sum_tile(&sums)[(columns) / 8], const left_tile &left, std::uint64_t descriptor) {    \
    if constexpr (Number == tile_number::half)                                                     \
      TANDEM_WGMMA(columns, "f16");                                                                \
    else                                                                                           \
      TANDEM_WGMMA(columns, "bf16");                                                               \
  }                                                                                                \
  template <bool Transposed, tile_number Number>                                                   \
  void wgmma(sum_tile(&sums)[(columns) / 8], std::uint64_t left, std::uint64_t descriptor) {       \
    if constexpr (Number == tile_number::half)                                                     \
      TANDEM_WGMMA_OF_PANELS(columns, "f16");                                                      \
    else                                                                                           \
      TANDEM_WGMMA_OF_PANELS(columns, "bf16");                                                     \
  }

namespace sycl::ext::tandem::detail {

// NOLINTBEGIN(bugprone-branch-clone): the check does not read PTX
TANDEM_DEFINE_WGMMA(32)
TANDEM_DEFINE_WGMMA(64)
TANDEM_DEFINE_WGMMA(128)
TANDEM_DEFINE_WGMMA(256)
// NOLINTEND(bugprone-branch-clone)

/// Describes lines of 128 swizzled bytes, in runs of eight that lie 1,024 bytes apart. A transposed
/// product finds its next 64 columns 8,192 bytes on; the other ignores that distance.
inline std::uint64_t panel_descriptor(const void *panel) {
  constexpr std::uint64_t layout = 1ULL << 62 | 64ULL << 32 | 512ULL << 16;
  return layout | (local_address(panel) & 0x3ffff) >> 4;
}

/// Keeps the compiler from moving uses of the sums across this point.
inline void pin(sum_tile &sum) {
  TANDEM_PTX("" : "+r"(sum.element[0]), "+r"(sum.element[1]), "+r"(sum.element[2]),
             "+r"(sum.element[3]));
}

inline void pin(left_tile &left) {
  TANDEM_PTX("" : "+r"(left.block[0].bits), "+r"(left.block[1].bits), "+r"(left.block[2].bits),
             "+r"(left.block[3].bits));
}

} // namespace sycl::ext::tandem::detail

#undef TANDEM_DEFINE_WGMMA
#undef TANDEM_WGMMA
#undef TANDEM_WGMMA_OF_PANELS
#undef TANDEM_NAMES_32
#undef TANDEM_NAMES_64
#undef TANDEM_NAMES_128
#undef TANDEM_NAMES_256
#undef TANDEM_SUMS_8
#undef TANDEM_SUMS_32
#undef TANDEM_SUMS_64
#undef TANDEM_SUMS_128
#undef TANDEM_SUMS_256
