#include "cli/command/table.hpp"

#include "cli/command/colour.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <sstream>

namespace tandem::cli {

namespace {

void print_rows(const table &rows, const std::string &indent, bool has_heading) {
  std::vector<size_t> widths;
  for (const auto &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto &row : rows) {
    std::string line = indent;
    for (size_t column = 0; column < row.size(); ++column)
      line.append(row[column]).append(widths[column] - row[column].size() + 2, ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    const bool is_heading = has_heading && &row == &rows.front();
    std::cout << (is_heading ? coloured(line, colour::heading, stdout) : line) << '\n';
  }
}

} // namespace

void print_table(const table &rows, const std::string &indent) { print_rows(rows, indent, false); }

void print_table_with_heading(const table &rows) { print_rows(rows, "", true); }

std::string size_text(uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit)
    amount /= 1024;
  std::ostringstream words;
  words << std::round(amount * 10) / 10 << ' ' << units[unit];
  return words.str();
}

} // namespace tandem::cli
