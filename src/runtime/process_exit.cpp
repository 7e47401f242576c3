#include "runtime/process_exit.hpp"

#include "runtime/fork_guard.hpp"
#include "runtime/profile.hpp"
#include "runtime/sweeper.hpp"
#include "runtime/timeline.hpp"
#include "runtime/workers.hpp"

#include <cstdlib>

namespace tandem {
namespace {

std::atomic<bool> exiting = false;

void finish_work() {
  exiting = true;
  if (is_forked_child())
    return;
  timeline::drain_all();
  // A host task may be waiting for something that will now never happen.
  wait_for_workers(std::chrono::seconds(3));
  timeline::drain_all();
  stop_sweeper();
  finish_profile();
}

} // namespace

void finish_work_at_exit() { std::atexit(finish_work); }

bool process_is_exiting() { return exiting; }

} // namespace tandem
