// The stand-in's cards and contexts. With STAND_IN_WITHOUT_CARDS set, it does not start; with
// STAND_IN_CRASHES or STAND_IN_HANGS it does that instead. STAND_IN_INTEGRATED lists the cards that
// are integrated. STAND_IN_CARD, such as "61 GTX 1050", gives the first one's architecture and
// name.
#include "state.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

namespace tandem::stand_in {
namespace {

constexpr std::array architectures{90, 80, 52};

[[clang::no_destroy]] std::set<std::pair<context_handle, context_handle>> enabled_peers;

const char *description_of(int card) { return card == 0 ? std::getenv("STAND_IN_CARD") : nullptr; }

int architecture_of(int card) {
  const char *description = description_of(card);
  return description ? std::stoi(description) : architectures.at(card);
}

int attribute_of(int card, device_attribute attribute) {
  using enum device_attribute;
  switch (attribute) {
  case max_threads_per_block:
  case max_block_x:
  case max_block_y:
    return 1024;
  case max_block_z:
    return 64;
  case max_grid_x:
  case max_pitch:
    return INT32_MAX;
  case max_grid_y:
  case max_grid_z:
    return 65535;
  case warp_size:
    return 32;
  case multiprocessors:
    return 132;
  case integrated: {
    const char *cards = std::getenv("STAND_IN_INTEGRATED");
    return cards && std::strchr(cards, '0' + card);
  }
  case capability_major:
    return architecture_of(card) / 10;
  case capability_minor:
    return architecture_of(card) % 10;
  case max_shared_bytes_opt_in:
    return card_shared_bytes;
  case concurrent_managed_access:
    return card != 1; // as on Windows
  case unified_addressing:
  case managed_memory:
    return 1;
  default:
    return 0;
  }
}

template <class Value> result answer(Value *place, std::type_identity_t<Value> value) {
  *place = value;
  return success;
}

} // namespace

activity take_activity() {
  const std::lock_guard lock(the_mutex);
  return std::exchange(the_activity, {});
}

result cuInit(unsigned) {
  if (std::getenv("STAND_IN_CRASHES")) {
    std::fputs("last words\n", stderr);
    std::raise(SIGKILL); // leaves no core file
  }
  while (std::getenv("STAND_IN_HANGS"))
    sleep(1);
  return std::getenv("STAND_IN_WITHOUT_CARDS") ? no_device : success;
}

result cuDriverGetVersion(int *version) { return answer(version, 13000); }

result cuGetErrorName(result outcome, const char **name) {
  if (outcome == no_device)
    return answer(name, "CUDA_ERROR_NO_DEVICE");
  return outcome == illegal_address ? answer(name, "CUDA_ERROR_ILLEGAL_ADDRESS") : invalid_value;
}

result cuGetErrorString(result, const char **meaning) { return answer(meaning, "it failed"); }
result cuDeviceGetCount(int *count) { return answer(count, architectures.size()); }
result cuDeviceGet(int *card, int index) { return answer(card, index); }

result cuDeviceGetName(char *name, int bytes, int card) {
  if (const char *description = description_of(card))
    return std::snprintf(name, bytes, "%s", std::strchr(description, ' ') + 1) > 0 ? success
                                                                                   : invalid_value;
  return std::snprintf(name, bytes, "Stand-in \"%d\"", card) > 0 ? success : invalid_value;
}

result cuDeviceGetPCIBusId(char *id, int bytes, int card) {
  return std::snprintf(id, bytes, "0000:A%d:00.0", card) > 0 ? success : invalid_value;
}

result cuDeviceGetAttribute(int *value, device_attribute attribute, int card) {
  return answer(value, attribute_of(card, attribute));
}

// A card's primary context lies at an even place, and another one of it follows.
static std::array<char, 2 * architectures.size()> contexts;

result cuCtxGetDevice(int *card) {
  return answer(card,
                static_cast<int>(reinterpret_cast<char *>(current_context) - contexts.data()) / 2);
}

result cuDevicePrimaryCtxRetain(context_handle *context, int card) {
  return answer(context, reinterpret_cast<context_handle>(&contexts.at(2 * size_t(card))));
}

// The first two cards reach each other, but not with atomics.
result cuDeviceCanAccessPeer(int *can, int card, int peer) { return answer(can, card + peer == 1); }
result cuDeviceGetP2PAttribute(int *value, link_attribute, int, int) { return answer(value, 0); }

result cuCtxEnablePeerAccess(context_handle peer, unsigned flags) {
  return in_context([&] {
    if (flags != 0 || peer == current_context)
      return invalid_value;
    return enabled_peers.emplace(current_context, peer).second ? success : peer_already_enabled;
  });
}

result cuCtxDisablePeerAccess(context_handle peer) {
  return in_context(
      [&] { return enabled_peers.erase({current_context, peer}) == 1 ? success : invalid_value; });
}

result cuCtxGetCurrent(context_handle *context) { return answer(context, current_context); }
result cuCtxSetCurrent(context_handle context) { return answer(&current_context, context); }

} // namespace tandem::stand_in
