// The stand-in's reserved addresses. Touching one that is not mapped ends the test.
#include "state.hpp"

#include <bit>

using namespace tandem::stand_in;

struct _ze_physical_mem_handle_t {
  ze_context_handle_t context;
  size_t bytes;
  bool is_mapped = false;
};

namespace {

// As Intel's driver has them on a Data Center GPU.
size_t page_bytes(size_t bytes) {
  if (bytes >= size_t{8} << 30 && std::has_single_bit(bytes))
    return bytes;
  return bytes < 2 << 20 ? 64 << 10 : 2 << 20;
}

bool splits_pages(size_t bytes, size_t offset = 0) {
  return breaks((bytes | offset) % page_bytes(bytes) != 0, "pages are whole");
}

bool is_mapped(ze_context_handle_t context, const char *start, size_t bytes) {
  const auto after = context->mappings.lower_bound(start + bytes);
  return after != context->mappings.begin() &&
         std::prev(after)->first + std::prev(after)->second->bytes > start;
}

ze_result_t protect(const void *start, size_t bytes, int access) {
  return mprotect(const_cast<void *>(start), bytes, access) == 0 ? success : refused;
}

} // namespace

TANDEM_TABLE(VirtualMem, virtual_mem) {
  table->pfnQueryPageSize = [](auto, ze_device_handle_t device, size_t wanted, size_t *bytes) {
    return device->driver->is_new ? (*bytes = page_bytes(wanted), success)
                                  : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  };
  table->pfnReserve = [](auto context, const void *, size_t bytes, void **start) {
    const std::lock_guard lock(the_mutex);
    if (splits_pages(bytes))
      return refused;
    *start = context->memory.allocate(bytes, ZE_MEMORY_TYPE_UNKNOWN);
    return protect(*start, bytes, PROT_NONE);
  };
  table->pfnFree = [](auto context, const void *start, size_t bytes) {
    const std::lock_guard lock(the_mutex);
    const heap::block *found = context->memory.find(start);
    return breaks(!found || found->bytes != bytes ||
                      !context->memory.release(const_cast<void *>(start)),
                  "a reservation is freed once, and whole")
               ? refused
               : success;
  };
  table->pfnMap = [](auto context, const void *address, size_t bytes, auto pages, size_t offset,
                     auto access) {
    const std::lock_guard lock(the_mutex);
    const auto *start = static_cast<const char *>(address);
    const heap::block *found = context->memory.find(start);
    if (breaks(!found || context->memory.is_overrun(start, bytes) ||
                   is_mapped(context, start, bytes),
               "pages are mapped to free addresses of a reservation") ||
        splits_pages(bytes, start - found->start) ||
        breaks(pages->context != context || offset + bytes != pages->bytes,
               "a mapping has the size and the context of its pages"))
      return refused;
    pages->is_mapped = true;
    context->mappings[start] = pages;
    return protect(start, bytes,
                   access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE ? PROT_READ | PROT_WRITE
                                                                  : PROT_NONE);
  };
  table->pfnUnmap = [](auto context, const void *start, size_t bytes) {
    const std::lock_guard lock(the_mutex);
    const auto removed = context->mappings.extract(static_cast<const char *>(start));
    if (breaks(!removed || removed.mapped()->bytes != bytes, "a mapping is undone as it was made"))
      return refused;
    removed.mapped()->is_mapped = false;
    return protect(start, bytes, PROT_NONE);
  };
  return success;
}

TANDEM_TABLE(PhysicalMem, physical_mem) {
  table->pfnCreate = [](auto context, auto, ze_physical_mem_desc_t *description, auto *made) {
    if (splits_pages(description->size) ||
        breaks(description->size > usual_allocation_bytes, "pages keep an allocation's limit"))
      return refused;
    return *made = new _ze_physical_mem_handle_t{context, description->size}, success;
  };
  table->pfnDestroy = [](auto, ze_physical_mem_handle_t pages) {
    return breaks(pages->is_mapped, "pages outlive their mapping") ? refused
                                                                   : (delete pages, success);
  };
  return success;
}
