#include "runtime/operation/registry.hpp"

#include "base/once.hpp"

#include <map>
#include <mutex>

namespace tandem {
namespace {

// An inline function's kernel has a descriptor in each file that uses it.
struct kernel_registry {
  std::mutex mutex;
  std::multimap<const void *, tandem_kernel *> by_identity;
};

kernel_registry &the_registry() {
  return made_once([] { return new kernel_registry; });
}

} // namespace

void register_kernel(tandem_kernel &kernel) {
  kernel_registry &registry = the_registry();
  const std::lock_guard lock(registry.mutex);
  registry.by_identity.emplace(kernel.identity, &kernel);
}

void unregister_kernel(const tandem_kernel &kernel) {
  kernel_registry &registry = the_registry();
  const std::lock_guard lock(registry.mutex);
  for (auto [at, end] = registry.by_identity.equal_range(kernel.identity); at != end;)
    at = at->second == &kernel ? registry.by_identity.erase(at) : std::next(at);
}

std::vector<tandem_kernel *> registered_kernels() {
  kernel_registry &registry = the_registry();
  const std::lock_guard lock(registry.mutex);
  std::vector<tandem_kernel *> kernels;
  for (const auto &[identity, kernel] : registry.by_identity)
    if (kernels.empty() || kernels.back()->identity != identity)
      kernels.push_back(kernel);
  return kernels;
}

tandem_kernel *find_kernel(const void *identity) {
  kernel_registry &registry = the_registry();
  const std::lock_guard lock(registry.mutex);
  const auto [first, end] = registry.by_identity.equal_range(identity);
  return first == end ? nullptr : first->second;
}

} // namespace tandem
