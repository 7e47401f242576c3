// A tracer that makes Level Zero's checks of lifetimes and events usable. They take no locks, so it
// admits one call at a time. They take a new immediate list for a closed one, so it resets each.
#include "harness.hpp"

#include "base/shared_library.hpp"
#include "base/system.hpp"

#include <level_zero/layers/zel_tracing_api.h>

#include <bit>
#include <mutex>

namespace tandem::test {
namespace {

#define FROM_LOADER(name)                                                                          \
  reinterpret_cast<decltype(&(name))>(shared_library("libze_loader.so.1").symbol(#name))

[[clang::no_destroy]] std::mutex one_call;

// The table holds nothing but functions of this form.
zel_core_callbacks_t for_every_call(void (*callback)(void *, ze_result_t, void *, void **)) {
  std::array<decltype(callback), sizeof(zel_core_callbacks_t) / sizeof callback> all{};
  all.fill(callback);
  return std::bit_cast<zel_core_callbacks_t>(all);
}

class level_zero_tracer : public testing::Environment {
  void SetUp() override {
    if (!environment_variable("ZE_ENABLE_HANDLE_LIFETIME"))
      return;
    find_device("level_zero:0"); // starts the loader
    zel_tracer_handle_t tracer = nullptr;
    const zel_tracer_desc_t description{ZEL_STRUCTURE_TYPE_TRACER_DESC, nullptr, this};
    auto before = for_every_call([](auto...) { one_call.lock(); });
    auto afterwards = for_every_call([](auto...) { one_call.unlock(); });
    afterwards.CommandList.pfnCreateImmediateCb = [](auto *call, ze_result_t, void *, void **) {
      FROM_LOADER(zeCommandListReset)(**call->pphCommandList);
      one_call.unlock();
    };
    ASSERT_EQ(FROM_LOADER(zelTracerCreate)(&description, &tracer), ZE_RESULT_SUCCESS);
    ASSERT_EQ(FROM_LOADER(zelTracerSetPrologues)(tracer, &before), ZE_RESULT_SUCCESS);
    ASSERT_EQ(FROM_LOADER(zelTracerSetEpilogues)(tracer, &afterwards), ZE_RESULT_SUCCESS);
    ASSERT_EQ(FROM_LOADER(zelTracerSetEnabled)(tracer, true), ZE_RESULT_SUCCESS);
    // The check is awake: it knows that this is no list.
    ASSERT_EQ(FROM_LOADER(zeCommandListReset)(reinterpret_cast<ze_command_list_handle_t>(this)),
              ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  }
};

const testing::Environment *const registered =
    testing::AddGlobalTestEnvironment(new level_zero_tracer);

} // namespace
} // namespace tandem::test
