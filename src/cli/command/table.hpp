// Text in columns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tandem::cli {

using table = std::vector<std::vector<std::string>>;

/// To standard output, with each column as wide as its widest cell.
void print_table(const table &rows, const std::string &indent = "");

/// Likewise, with the first row standing out on a terminal.
void print_table_with_heading(const table &rows);

/// Such as "227 KiB" or "79.2 GiB".
std::string size_text(uint64_t bytes);

} // namespace tandem::cli
