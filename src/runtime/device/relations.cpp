#include "runtime/device/relations.hpp"

#include "base/once.hpp"

#include <map>
#include <set>

namespace tandem {
namespace {

struct relation_table {
  std::mutex mutex;
  // Devices are never destroyed, so a part that is asked for again is the same one.
  std::map<std::tuple<tandem_device *, uint32_t, uint32_t>, tandem_device *> parts;
  std::set<std::pair<tandem_device *, tandem_device *>> enabled_peers;
};

relation_table &relations() {
  return made_once([] { return new relation_table; });
}

} // namespace

tandem_device &part_of(tandem_device &whole, uint32_t first_unit, uint32_t units) {
  const tandem_device_info &info = whole.info;
  if ((info.capabilities & TANDEM_HAS_PARTS) == 0)
    throw error(TANDEM_ERROR_FEATURE_NOT_SUPPORTED, info.name, " has no sub-devices");
  if (units == 0 || units > info.compute_units || first_unit > info.compute_units - units)
    throw error(TANDEM_ERROR_INVALID, units, " compute units from number ", first_unit,
                " on are no part of the ", info.compute_units, " that ", info.name, " has");
  relation_table &table = relations();
  const std::lock_guard lock(table.mutex);
  tandem_device *&known = table.parts[{&whole, first_unit, units}];
  if (!known) {
    known = new tandem_device(whole.driver->make_part(units));
    known->parent = &whole;
  }
  return *known;
}

bool can_reach(tandem_device &device, tandem_device &peer, tandem_peer_access access) {
  return &device == &peer || (std::string_view(device.info.driver) == peer.info.driver &&
                              device.driver->reaches(*peer.driver, access));
}

void set_peer_access(tandem_device &device, tandem_device &peer, bool is_enabled) {
  if (!can_reach(device, peer, TANDEM_PEER_ACCESS))
    throw error(TANDEM_ERROR_INVALID, device.info.name, " cannot use the memory of ",
                peer.info.name, "; copy between them instead");
  relation_table &table = relations();
  const std::lock_guard lock(table.mutex);
  if (table.enabled_peers.contains({&device, &peer}) == is_enabled)
    throw error(TANDEM_ERROR_INVALID, "access from ", device.info.name, " to ", peer.info.name,
                is_enabled ? " is already enabled" : " is not enabled");
  if (&device != &peer)
    device.driver->set_peer_access(*peer.driver, is_enabled);
  if (is_enabled)
    table.enabled_peers.emplace(&device, &peer);
  else
    table.enabled_peers.erase({&device, &peer});
}

} // namespace tandem
