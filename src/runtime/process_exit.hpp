// Nothing in the runtime is destroyed at exit, so the destructors of a program's statics may use
// it. Work in flight is finished first, because it may use those statics.
#pragma once

namespace tandem {

void finish_work_at_exit();
bool process_is_exiting();

} // namespace tandem
