#include "cli/command/doctor.hpp"

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/graphics_cards.hpp"
#include "base/machine.hpp"
#include "base/settings.hpp"
#include "base/system.hpp"
#include "cli/command/backend_checks.hpp"
#include "cli/command/devices.hpp"
#include "cli/command/json_text.hpp"
#include "cli/command/self_test.hpp"
#include "cli/command/table.hpp"

#include <nlohmann/json.hpp>

#include <iostream>
#include <sstream>

namespace tandem::cli {
namespace {

using json = nlohmann::ordered_json;
using std::chrono::seconds;

struct known_driver {
  const char *name;
  const char *tested;
};

constexpr std::array drivers{
    known_driver{"cuda", "has run on sm_90 only, and peer access not yet on hardware"},
    known_driver{"hip", "not yet run on hardware; programs need --tandem-targets=cpu,amdgcn"},
    known_driver{"level_zero", "not yet run on hardware"},
    known_driver{"opencl",
                 "has run on CPUs only, and offers those only if TANDEM_DEVICES names them"},
    known_driver{"vulkan", "has run on an NVIDIA H100, and not yet on AMD's or Intel's GPUs; "
                           "offers lavapipe only if TANDEM_DEVICES names it"},
    known_driver{"cpu", "has run on x86-64, and on Arm under QEMU only"},
};

// These too decide which devices a program finds.
constexpr std::array foreign_settings{"CUDA_VISIBLE_DEVICES",
                                      "HIP_VISIBLE_DEVICES",
                                      "ROCR_VISIBLE_DEVICES",
                                      "HSA_OVERRIDE_GFX_VERSION",
                                      "ROCM_PATH",
                                      "ZE_AFFINITY_MASK",
                                      "ZE_FLAT_DEVICE_HIERARCHY",
                                      "ZE_ENABLE_ALT_DRIVERS",
                                      "OCL_ICD_VENDORS",
                                      "OCL_ICD_FILENAMES",
                                      "VK_DRIVER_FILES",
                                      "VK_ICD_FILENAMES",
                                      "VK_INSTANCE_LAYERS",
                                      "LD_LIBRARY_PATH"};

std::vector<std::string> lines_of(const std::string &paragraph) {
  std::vector<std::string> lines;
  std::istringstream stream(paragraph);
  for (std::string line; std::getline(stream, line);)
    lines.push_back(line);
  return lines;
}

void show_only(const std::string &devices) {
  set_environment_variable(settings::devices.name, devices);
}

json read_settings() {
  json values = json::object();
  for (const setting &each : settings::all) {
    const auto value = environment_variable(each.name);
    values[each.name] = value ? json(*value) : json();
  }
  for (const char *name : foreign_settings)
    if (const auto value = environment_variable(name))
      values[name] = *value;
  return values;
}

void list_driver(const std::string &name, const message_sender &send) {
  show_only(name);
  for (const std::string &line : lines_of(tandem_unusable_devices()))
    if (line.starts_with(name + ":"))
      send(json_text(line));
  for (const tandem_device_info *info : visible_devices())
    send(json_text(device_json(*info)));
}

using check_list = std::span<const device_check> (*)();

template <check_list Checks> void run_checks(const std::string &id, const message_sender &send) {
  show_only(id);
  for (const device_check &check : Checks())
    send(check.run());
}

void list_visible(const std::string &, const message_sender &send) {
  for (const tandem_device_info *info : visible_devices())
    send(device_id(*info));
}

constexpr child_job driver_job{"driver", list_driver}, checks_job{"checks", run_checks<self_test>},
    backend_job{"backend", run_checks<backend_checks>}, visible_job{"visible", list_visible};

json examine_driver(const known_driver &driver, seconds time_limit) {
  const child_outcome outcome = run_in_child(driver_job, driver.name, time_limit);
  json devices = json::array(), passed_over = json::array();
  for (const std::string &message : outcome.messages) {
    json item = json::parse(message);
    (item.is_string() ? passed_over : devices).push_back(std::move(item));
  }
  // Having no usable device is a failure too, but its reasons have been sent.
  if (!outcome.failure.empty() && (passed_over.empty() || !devices.empty()))
    passed_over.push_back(text(driver.name, ": ", outcome.failure));
  return {{"name", driver.name},
          {"tested", driver.tested},
          {"devices", devices},
          {"passed_over", passed_over},
          {"output", outcome.output}};
}

json test_device(const std::string &id, const child_job &job, std::span<const device_check> checks,
                 seconds time_limit) {
  const child_outcome outcome = run_in_child(job, id, time_limit);
  json results = json::array();
  const auto add = [&](bool passed, const std::string &detail) {
    const char *name = results.size() < checks.size() ? checks[results.size()].name : "closing";
    results.push_back({{"name", name}, {"passed", passed}, {"detail", detail}});
  };
  for (const std::string &measured : outcome.messages)
    add(true, measured);
  if (!outcome.failure.empty() || results.size() < checks.size())
    add(false, outcome.failure.empty() ? "the process ended" : outcome.failure);
  return {{"passed", results.back()["passed"]}, {"checks", results}, {"output", outcome.output}};
}

std::string card_vendor(const graphics_card &card) {
  switch (card.vendor_id) {
  case amd_vendor_id:
    return "AMD";
  case intel_vendor_id:
    return "Intel";
  case nvidia_vendor_id:
    return "NVIDIA";
  default:
    return "other";
  }
}

json describe_cards(const std::vector<std::string> &usable_bus_ids) {
  json cards = json::array();
  for (const graphics_card &card : find_graphics_cards())
    cards.push_back(
        {{"bus_id", card.bus_id},
         {"vendor", card_vendor(card)},
         {"kernel_driver", card.kernel_driver},
         {"advice",
          std::ranges::count(usable_bus_ids, card.bus_id) != 0 ? "" : advice_for_unusable(card)}});
  return cards;
}

json diagnose(bool tests_backend, seconds time_limit) {
  const child_outcome chosen = run_in_child(visible_job, "", time_limit);
  // Naming devices is the way to keep the doctor away from the others.
  const bool tests_all = read_list(settings::devices).empty();
  bool healthy = chosen.failure.empty();
  json examined = json::array();
  std::vector<std::string> bus_ids;
  for (const known_driver &driver : drivers) {
    examined.push_back(examine_driver(driver, time_limit));
    for (json &device : examined.back()["devices"]) {
      const bool visible = std::ranges::count(chosen.messages, std::string(device["id"])) != 0;
      device["self_test"] = visible || tests_all
                                ? test_device(device["id"], checks_job, self_test(), time_limit)
                                : json();
      healthy &= !visible || device["self_test"]["passed"] == true;
      // The backend takes a CPU only if it is named.
      if (tests_backend && visible && device["self_test"]["passed"] == true &&
          (device["type"] == "gpu" || !tests_all)) {
        device["ggml"] = test_device(device["id"], backend_job, backend_checks(), time_limit);
        healthy &= device["ggml"]["passed"] == true;
      }
      bus_ids.push_back(device["bus_id"]);
    }
  }
  return {{"healthy", healthy},          {"version", TANDEM_VERSION},
          {"system", describe_system()}, {"settings", read_settings()},
          {"visible", chosen.messages},  {"problem", chosen.failure},
          {"drivers", examined},         {"cards", describe_cards(bus_ids)}};
}

void print_lines(const std::string &paragraph, const char *prefix) {
  for (const std::string &line : lines_of(paragraph))
    std::cout << prefix << line << '\n';
}

void print_checks(const json &test) {
  table rows;
  for (const json &check : test["checks"]) {
    const std::string detail = check["detail"];
    rows.push_back({check["name"], check["passed"] == false ? "FAILS: " + detail
                                   : detail.empty()         ? "works"
                                                            : detail});
  }
  print_table(rows, "    ");
  print_lines(test["output"], "    | ");
}

void print_device(const json &device) {
  const auto field = [&](const char *name) { return std::string(device[name]); };
  print_table({{field("id"), field("name"), field("architecture"),
                size_text(device["memory_bytes"]), "driver " + field("driver_version")}},
              "  ");
  const json &test = device["self_test"];
  if (test.is_null()) {
    std::cout << "    not tried, as " << settings::devices.name << " leaves it out\n";
    return;
  }
  print_checks(test);
  if (device.contains("ggml"))
    print_checks(device["ggml"]);
}

void print_text(const json &report) {
  std::cout << "Tandem " TANDEM_VERSION " on " << std::string(report["system"]) << "\n\nSettings\n";
  table rows;
  for (const auto &[name, value] : report["settings"].items())
    rows.push_back({name, value.is_null() ? "not set" : json_text(value)});
  print_table(rows, "  ");

  for (const json &driver : report["drivers"]) {
    std::cout << "\nDriver " << std::string(driver["name"]) << " (" << std::string(driver["tested"])
              << ")\n";
    for (const json &device : driver["devices"])
      print_device(device);
    for (const json &reason : driver["passed_over"])
      print_lines(reason, "  ");
    print_lines(driver["output"], "  | ");
  }

  rows.clear();
  for (const json &card : report["cards"])
    rows.push_back({card["bus_id"], card["vendor"], card["kernel_driver"], card["advice"]});
  std::cout << (rows.empty() ? "" : "\nGraphics cards\n");
  print_table(rows, "  ");

  std::cout << "\nPrograms see";
  for (const json &id : report["visible"])
    std::cout << ' ' << std::string(id);
  std::cout << (report["visible"].empty() ? " no device\n" : "; the first is their default\n");
  print_lines(report["problem"], "  ");
}

} // namespace

void serve_doctor(const std::vector<std::string> &arguments) {
  serve_parent({driver_job, checks_job, backend_job, visible_job}, arguments);
}

bool print_diagnosis(bool as_json, bool tests_backend, seconds time_limit) {
  const json report = diagnose(tests_backend, time_limit);
  if (as_json)
    std::cout << json_text(report) << '\n';
  else
    print_text(report);
  return report["healthy"];
}

} // namespace tandem::cli
