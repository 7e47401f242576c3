// How each value of a function differs from lane to lane. All differences start at __tandem_lane().
#pragma once

#include "compiler/simd/control_plan.hpp"

#include <cstdint>

namespace tandem::compiler::simd {

struct shape {
  enum class form : uint8_t {
    strided, ///< lane i holds `first + i * stride`, if it runs at all
    likely,  ///< the same, unless a test at run time finds that something has wrapped around
    varying,
  };

  form kind = form::strided;
  int64_t stride = 0;

  bool is_strided() const { return kind == form::strided; }
  bool is_likely() const { return kind == form::likely; }
  bool is_varying() const { return kind == form::varying; }
  bool is_uniform() const { return is_strided() && stride == 0; }
  bool operator==(const shape &) const = default;
};

class shapes {
public:
  /// Settles `control` too, as each depends on the other.
  shapes(control_plan &control, unsigned lanes);

  shape of(const llvm::Value &value) const { return m_shapes.lookup(&value); }

  /// Whether lanes may leave `block` by different edges.
  bool splits(const llvm::BasicBlock &block) const;

  /// Whether doing `instruction` once does it for all lanes.
  bool runs_once(const llvm::Instruction &instruction) const;

private:
  shape infer(const llvm::Instruction &instruction, const control_plan &control) const;
  shape infer_call(const llvm::CallInst &call) const;
  shape infer_address(const llvm::GetElementPtrInst &address) const;
  shape infer_arithmetic(const llvm::Instruction &instruction) const;
  shape infer_piecewise(const llvm::Instruction &instruction) const;
  bool only_grows(const llvm::Value &value, unsigned depth = 4) const;

  unsigned m_lanes;
  llvm::DenseMap<const llvm::Value *, shape> m_shapes;
};

} // namespace tandem::compiler::simd
