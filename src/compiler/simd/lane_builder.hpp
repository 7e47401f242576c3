// Builds code that works on all lanes at once.
#pragma once

#include "compiler/simd/shapes.hpp"

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::simd {

/// A value for all lanes, as a vector for each scalar in its type.
using vectors = llvm::SmallVector<llvm::Value *, 2>;

/// What stands for a scalar value. Its shape says which members it has.
struct wide_value {
  llvm::Value *first = nullptr; ///< unless it is varying: lane 0's, as if that lane ran
  llvm::Value *holds = nullptr; ///< if it is likely: whether the stride holds
  vectors all;                  ///< unless it is strided
};

llvm::SmallVector<llvm::Type *> scalars_in(llvm::Type *type);

class lane_builder : public llvm::IRBuilder<> {
public:
  lane_builder(llvm::Function &function, const shapes &known, unsigned lanes)
      : IRBuilder(function.getContext()), shapes(known), lanes(lanes), m_function(function) {}

  const simd::shapes &shapes;
  const unsigned lanes;
  llvm::Value *mask = nullptr; ///< the lanes that run the current block
  bool may_be_idle = false;    ///< whether that may be none
  bool has_all_lanes = true;   ///< whether the other lanes have no work-items

  void define(const llvm::Value &scalar, wide_value wide) { m_values[&scalar] = std::move(wide); }
  llvm::Value *first(llvm::Value *scalar) const;
  llvm::Value *holds(llvm::Value *scalar);
  vectors all(llvm::Value *scalar);
  /// For a type that is one scalar.
  llvm::Value *vector(llvm::Value *scalar) { return all(scalar).front(); }

  llvm::VectorType *vector_of(llvm::Type *type) const {
    return llvm::FixedVectorType::get(type, lanes);
  }
  llvm::Value *splat(llvm::Value *value) { return CreateVectorSplat(lanes, value); }
  llvm::Value *sequence(llvm::Value *first, int64_t stride);
  /// The distance from the first lane of a strided integer to the last.
  llvm::Constant *span_of(const llvm::Value &scalar) const {
    return llvm::ConstantInt::get(scalar.getType(), shapes.of(scalar).stride * (lanes - 1),
                                  /*IsSigned=*/true, /*ImplicitTrunc=*/true);
  }
  llvm::Value *bits_of(llvm::Value *set) { return CreateBitCast(set, getIntNTy(lanes)); }

  llvm::BasicBlock *new_block(const llvm::Twine &name);
  llvm::AllocaInst *new_variable(llvm::Type *type);

  /// Branches to `usual` or `rare`, which give values of the same types.
  vectors choose(llvm::Value *condition, llvm::function_ref<vectors()> usual,
                 llvm::function_ref<vectors()> rare);

  /// Runs `instruction` for each lane of the mask in turn.
  vectors lane_by_lane(llvm::Instruction &instruction);

private:
  llvm::Function &m_function;
  llvm::DenseMap<const llvm::Value *, wide_value> m_values;
};

} // namespace tandem::compiler::simd
