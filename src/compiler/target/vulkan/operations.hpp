// Calls that stand for what SPIR-V has and LLVM lacks. Passes make them, and `emit` writes them.
//
// A struct of equal scalars stands for a vector, which LLVM's passes would take apart and regroup.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp11>
#include <tandem/abi/vulkan.h>

namespace tandem::compiler::vulkan {

/// A function's name is "vulkan.", this, and a dot. Its first argument is a literal.
enum class operation : uint8_t {
  instruction,    ///< spv::Op, operands
  extended,       ///< GLSLstd450, operands
  specialization, ///< id
  input,          ///< spv::BuiltIn, axis
  half_pair,      ///< spv::Op: FConvert of two floats, or ExtInst for the Fma of three words
  load,           ///< memory, place, alignment, is volatile
  store,          ///< memory, place, alignment, is volatile, words
  atomic,         ///< memory, place, spv::Op, spv::Scope, operands
  tile_load,      ///< tile_use, pointer or place, stride
  tile_store,     ///< tile_use, pointer or place, stride, tile
  tile_product,   ///< zero, left, right, sums
  tile_of,        ///< zero, the lane's elements
  tile_element,   ///< index, tile
};

/// A place in global memory is an address. In the others it is an index, which counts in values of
/// the type that is accessed.
enum memory : uint32_t { global_memory, local_memory, parameter_memory, first_variable };

/// As SPIR-V numbers them. With the size of the sub-group, it is a parameter of a tile's type.
enum tile_use : uint32_t { left_operand, right_operand, accumulator };

std::optional<operation> called_operation(const llvm::Value &value);

/// Without effects, unless the caller takes its attributes off.
llvm::CallInst *call_operation(llvm::IRBuilderBase &builder, operation which, uint32_t literal,
                               llvm::Type *result, llvm::ArrayRef<llvm::Value *> operands = {});

llvm::CallInst *call_instruction(llvm::IRBuilderBase &builder, spv::Op opcode, llvm::Type *result,
                                 llvm::ArrayRef<llvm::Value *> operands);
/// For one that work-items run together, or that has an effect.
llvm::CallInst *call_collective(llvm::IRBuilderBase &builder, spv::Op opcode, llvm::Type *result,
                                llvm::ArrayRef<llvm::Value *> operands);
/// The result has the type of the first operand.
llvm::CallInst *call_extended(llvm::IRBuilderBase &builder, GLSLstd450 function,
                              llvm::ArrayRef<llvm::Value *> operands);

/// Takes an offset in tandem_vulkan_specialization.
llvm::CallInst *read_specialization(llvm::IRBuilderBase &builder, size_t offset);
llvm::Value *has_feature(llvm::IRBuilderBase &builder, tandem_vulkan_feature feature);

/// For an entry whose accesses are operations. Takes an offset in tandem_vulkan_launch.
llvm::Value *read_launch_word(llvm::IRBuilderBase &builder, size_t offset);
/// The low bits of an aligned pointer, which a driver learns only at the launch.
llvm::Value *read_hidden_zero(llvm::IRBuilderBase &builder);

/// Takes an offset in tandem_vulkan_launch.
llvm::Value *load_from_launch(llvm::IRBuilderBase &builder, llvm::Type *type, size_t offset);

llvm::Value *scope_operand(llvm::IRBuilderBase &builder, spv::Scope scope);
/// It always orders local memory.
llvm::Value *semantics_operand(llvm::IRBuilderBase &builder, llvm::AtomicOrdering order,
                               bool orders_global = true);

llvm::StructType *vector_of(llvm::Type *element, unsigned count);

/// Erases `old`.
void replace(llvm::Instruction &old, llvm::Value *value);

} // namespace tandem::compiler::vulkan
