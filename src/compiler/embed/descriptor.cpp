#include "compiler/embed/descriptor.hpp"

#include "base/relative_ptx.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <zstd.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

GlobalVariable *add_constant(Module &module, Constant *value, StringRef name) {
  return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, value, name);
}

Constant *add_pointers(Module &module, ArrayRef<Constant *> pointers, StringRef name) {
  auto *type = PointerType::getUnqual(module.getContext());
  if (pointers.empty())
    return ConstantPointerNull::get(type);
  return add_constant(module, ConstantArray::get(ArrayType::get(type, pointers.size()), pointers),
                      name);
}

// LLVM's own wrapper adds no checksum, without which damage could pass for other code.
std::string compress(const std::string &code) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  // This stores the ggml backend's code in 24% less than level 5; level 19 gains under 1% more.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 16);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(code.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), code.data(), code.size());
  if (ZSTD_isError(size))
    report_bad_alloc_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

Constant *add_image(Module &module, const std::string &name, const device_code &device) {
  const bool is_ptx = device.format == TANDEM_IMAGE_PTX;
  const std::string stored = compress(is_ptx ? to_relative_ptx(device.code) : device.code);

  tandem_image header{};
  header.magic = TANDEM_IMAGE_MAGIC;
  header.size = sizeof header;
  header.version = TANDEM_IMAGE_VERSION;
  header.format = is_ptx ? TANDEM_IMAGE_RELATIVE_PTX : device.format;
  device.target.copy(header.target, sizeof header.target - 1);
  device.entry.copy(header.entry, sizeof header.entry - 1);
  header.static_local_bytes = device.static_local_bytes;
  header.name_bytes = name.size();
  header.stored_bytes = stored.size();
  header.code_bytes = device.code.size();

  std::string bytes(reinterpret_cast<const char *>(&header), sizeof header);
  bytes += name;
  bytes += stored;
  GlobalVariable *image = add_constant(
      module, ConstantDataArray::getString(module.getContext(), bytes, /*AddNull=*/false),
      "tandem.image");
  image->setSection("tandem_images");
  image->setAlignment(Align(8));
  GlobalValue::SanitizerMetadata no_red_zones;
  no_red_zones.NoAddress = true;
  image->setSanitizerMetadata(no_red_zones);
  return image;
}

Constant *add_cpu_code(Module &module, const cpu_code &code) {
  IRBuilder<> builder(module.getContext());
  return add_constant(
      module,
      ConstantStruct::getAnon(
          {builder.getInt32(sizeof(tandem_cpu_code)), builder.getInt32(code.instruction_set),
           builder.getInt64(code.group_bytes), builder.getInt64(code.item_bytes), code.entry,
           builder.getInt32(code.lanes), builder.getInt32(code.groups.least_row),
           builder.getInt32(code.groups.least_items), builder.getInt32(code.groups.row_multiple)}),
      "tandem.cpu_code");
}

Constant *add_hidden_arguments(Module &module, ArrayRef<hidden_argument> hidden) {
  IRBuilder<> builder(module.getContext());
  if (hidden.empty())
    return ConstantPointerNull::get(builder.getPtrTy());
  SmallVector<Constant *> rows;
  for (const auto &[variable, kind, offset] : hidden)
    rows.push_back(ConstantStruct::getAnon(
        {variable,
         builder.getInt64(module.getDataLayout().getTypeAllocSize(variable->getValueType())),
         builder.getInt32(kind), builder.getInt32(offset)}));
  return add_constant(module, ConstantStruct::getAnon(rows), "tandem.hidden");
}

// A function that passes each descriptor to the runtime's `callee`.
Function *add_caller(Module &module, StringRef name, StringRef callee,
                     ArrayRef<GlobalVariable *> descriptors) {
  IRBuilder<> builder(module.getContext());
  Function *caller = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                      GlobalValue::InternalLinkage, name, module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", caller));
  for (GlobalVariable *descriptor : descriptors)
    builder.CreateCall(module.getOrInsertFunction(callee, builder.getVoidTy(), builder.getPtrTy()),
                       descriptor);
  builder.CreateRetVoid();
  return caller;
}

} // namespace

GlobalVariable *add_descriptor(Module &module, const kernel &described,
                               const compiled_kernel &compiled) {
  SmallVector<Constant *> cpu;
  for (const cpu_code &code : compiled.cpu)
    cpu.push_back(add_cpu_code(module, code));
  SmallVector<Constant *> images;
  for (const device_code &device : compiled.devices)
    images.push_back(add_image(module, described.name, device));

  IRBuilder<> builder(module.getContext());
  Constant *fields = ConstantStruct::getAnon({
      builder.getInt32(sizeof(tandem_kernel)),
      builder.getInt32(TANDEM_IMAGE_VERSION),
      builder.CreateGlobalString(described.name, "tandem.name", 0, &module),
      builder.getInt32(described.object_bytes),
      builder.getInt32(described.form),
      builder.getInt32(described.dimensions),
      builder.getInt32(compiled.traits),
      builder.getInt32(described.required_local_size[0]),
      builder.getInt32(described.required_local_size[1]),
      builder.getInt32(described.required_local_size[2]),
      builder.getInt32(described.required_sub_group_size),
      builder.getInt32(cpu.size()),
      builder.getInt32(images.size()),
      add_pointers(module, cpu, "tandem.cpu_codes"),
      add_pointers(module, images, "tandem.images"),
      ConstantPointerNull::get(builder.getPtrTy()),
      described.identity,
      builder.getInt32(described.required_aspects),
      builder.getInt32(described.hidden.size()),
      add_hidden_arguments(module, described.hidden),
      builder.getInt32(described.max_group_size),
      builder.getInt32(0),
      compiled.refusals.empty()
          ? Constant::getNullValue(builder.getPtrTy())
          : builder.CreateGlobalString(compiled.refusals, "tandem.refusals", 0, &module),
  });
  auto *descriptor = new GlobalVariable(module, fields->getType(), /*isConstant=*/false,
                                        GlobalValue::InternalLinkage, fields, "tandem.kernel");
  if (!described.linked_name.empty()) {
    descriptor->setName(described.linked_name);
    descriptor->setLinkage(described.awaits_link ? GlobalValue::WeakAnyLinkage
                                                 : GlobalValue::ExternalLinkage);
    descriptor->setVisibility(GlobalValue::HiddenVisibility);
  }
  return descriptor;
}

void register_descriptors(Module &module, ArrayRef<GlobalVariable *> descriptors) {
  // A low number surrounds the library's static objects, which may submit as they come and go.
  constexpr int priority = 101;
  Function *enter = add_caller(module, "tandem.register", "tandem_kernel_register", descriptors);
  Function *leave = add_caller(module, "tandem.unload", "tandem_kernel_unload", descriptors);
  appendToGlobalCtors(module, enter, priority);
  if (!module.getTargetTriple().isOSWindows()) {
    appendToGlobalDtors(module, leave, priority);
    return;
  }
  // MinGW runs such destructors before those of statics. Each DLL has an atexit of its own.
  IRBuilder<> builder(enter->front().getTerminator());
  builder.CreateCall(module.getOrInsertFunction("atexit", builder.getInt32Ty(), builder.getPtrTy()),
                     leave);
}

} // namespace tandem::compiler
