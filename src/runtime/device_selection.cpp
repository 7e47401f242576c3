#include "runtime/device_selection.hpp"

#include "base/settings.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>

namespace tandem {
namespace {

struct request {
  const driver::entry *source;
  std::optional<uint32_t> index;
};

request parse(const std::string &item, std::span<const driver::entry> drivers) {
  const std::string name = item.substr(0, item.find(':'));
  const auto source = std::ranges::find(drivers, name, &driver::entry::name);
  if (source == drivers.end()) {
    std::string names;
    for (const driver::entry &known : drivers)
      names += text(names.empty() ? "" : ", ", known.name);
    throw error(TANDEM_ERROR_RUNTIME, settings::devices.name, " holds \"", item,
                "\", which names no driver; the drivers are ", names);
  }
  if (name == item)
    return {&*source, std::nullopt};
  uint32_t index = 0;
  const char *end = item.data() + item.size();
  const auto [stop, problem] = std::from_chars(item.data() + name.size() + 1, end, index);
  if (problem != std::errc() || stop != end)
    throw error(TANDEM_ERROR_RUNTIME, settings::devices.name, " holds \"", item,
                "\"; a device's number follows the colon, as in ", name, ":0");
  return {&*source, index};
}

class selector {
public:
  void add(const request &wanted) {
    std::optional<driver::findings> &found = open(*wanted.source);
    if (!found)
      return;
    for (std::unique_ptr<driver::device> &device : found->devices) {
      if (device && wanted.index.value_or(device->info().index) == device->info().index) {
        m_taken.emplace(wanted.source, device->info().index);
        m_chosen.devices.push_back(std::move(device));
      }
    }
    if (wanted.index && !m_taken.contains({wanted.source, *wanted.index}))
      note(wanted.source->name, ":", *wanted.index, ": there is no such usable device");
  }

  selection finish(std::span<const driver::entry> drivers) {
    for (const driver::entry &source : drivers) {
      const auto opened = m_opened.find(&source);
      if (opened == m_opened.end())
        note(source.name, ": not named in ", settings::devices.name);
      else if (const std::optional<driver::findings> &found = opened->second)
        for (const std::unique_ptr<driver::device> &device : found->devices)
          if (device)
            note(source.name, ":", device->info().index, ": not named in ", settings::devices.name);
    }
    return std::move(m_chosen);
  }

private:
  template <class... Parts> void note(const Parts &...parts) {
    m_chosen.passed_over += text(parts..., "\n");
  }

  std::optional<driver::findings> &open(const driver::entry &source) {
    const auto [place, is_new] = m_opened.try_emplace(&source);
    if (!is_new)
      return place->second;
    try {
      const driver::findings &found = place->second.emplace(source.find_devices());
      for (const std::string &line : found.passed_over)
        note(line);
      if (found.devices.empty() && found.passed_over.empty())
        note(source.name, ": it found no device");
    } catch (const std::exception &problem) {
      note(source.name, ": ", problem.what());
    }
    return place->second;
  }

  std::map<const driver::entry *, std::optional<driver::findings>> m_opened;
  std::set<std::pair<const driver::entry *, uint32_t>> m_taken;
  selection m_chosen;
};

} // namespace

selection select_devices(const std::vector<std::string> &items,
                         std::span<const driver::entry> drivers) {
  std::vector<request> requests(items.size());
  std::ranges::transform(items, requests.begin(),
                         [&](const std::string &item) { return parse(item, drivers); });
  if (items.empty())
    for (const driver::entry &source : drivers)
      if (!source.only_if_named)
        requests.push_back({&source, std::nullopt});
  selector choosing;
  for (const request &wanted : requests)
    choosing.add(wanted);
  return choosing.finish(drivers);
}

} // namespace tandem
