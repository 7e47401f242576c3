#include "cli/command/doctor.hpp"

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/settings.hpp"
#include "base/system.hpp"
#include "cli/command/devices.hpp"
#include "cli/command/table.hpp"
#include "cli/command/trial.hpp"

#include <iostream>
#include <sstream>

namespace tandem::cli {
namespace {

void print_section(const char *title, const table &rows) {
  if (rows.empty())
    return;
  std::cout << title << '\n';
  print_table(rows, "  ");
  std::cout << '\n';
}

table lines_of(const std::string &paragraph) {
  table rows;
  std::istringstream lines(paragraph);
  for (std::string line; std::getline(lines, line);)
    rows.push_back({line});
  return rows;
}

table setting_rows() {
  table rows;
  for (const setting &each : settings::all) {
    const auto value = environment_variable(each.name);
    rows.push_back({each.name, value ? text("\"", *value, "\"") : "not set", each.help});
  }
  return rows;
}

bool try_devices() {
  table rows;
  bool all_work = true;
  for (const tandem_device_info *info : visible_devices()) {
    std::string outcome = "runs a kernel";
    try {
      try_device(rows.size());
    } catch (const std::exception &problem) {
      outcome = text("FAILS: ", problem.what());
      all_work = false;
    }
    rows.push_back({device_id(*info), info->name, info->architecture,
                    text("driver ", info->driver_version), outcome});
  }
  print_section("Devices", rows);
  return all_work;
}

table passed_over_rows() {
  table rows = lines_of(tandem_unusable_devices());
  for (const graphics_card &card : find_graphics_cards())
    if (card.vendor_id == intel_vendor_id || card.vendor_id == amd_vendor_id)
      rows.push_back({text(card.vendor_id == amd_vendor_id ? "AMD" : "Intel", " GPU at ",
                           card.bus_id, ": Tandem has no driver for it yet")});
  return rows;
}

} // namespace

bool print_diagnosis() {
  print_section("Settings", setting_rows());
  bool healthy = false;
  try {
    healthy = try_devices();
    print_section("Passed over", passed_over_rows());
  } catch (const error &problem) {
    print_section("Devices", lines_of(problem.what()));
  }
  std::cout << "Tandem drives CPUs and NVIDIA GPUs. Intel and AMD GPUs are not supported yet.\n"
               "Of NVIDIA's architectures, only sm_90 has run on real hardware.\n";
  return healthy;
}

} // namespace tandem::cli
