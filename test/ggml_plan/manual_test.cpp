// The manual's table of ops is made from the planner's own.
#include "plan/operation.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace tandem::ggml {
namespace {

std::string table_of_operations() {
  std::ostringstream table;
  table << "| Family | Ops | Limits |\n|---|---|---|\n";
  for (const operation_family &family : operation_families()) {
    table << "| " << family.title << " |";
    for (const operation &op : family.operations)
      table << ' ' << op.name << (&op == &family.operations.back() ? " |" : ",");
    table << (family.limits.empty() ? "" : " ") << family.limits << " |\n";
  }
  return table.str();
}

TEST(manual, lists_the_ops_that_the_planner_has) {
  std::ostringstream manual;
  manual << std::ifstream(TANDEM_GGML_MANUAL).rdbuf();
  EXPECT_TRUE(manual.str().find(table_of_operations() + '\n') != std::string::npos)
      << "the table in " TANDEM_GGML_MANUAL " should read:\n"
      << table_of_operations();
}

} // namespace
} // namespace tandem::ggml
