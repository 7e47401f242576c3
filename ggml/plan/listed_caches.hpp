// Lets one plan serve while a cache that attention reads by listed rows fills up.
#pragma once

#include "plan/graph.hpp"

namespace tandem::ggml {

/// Such a cache's view only bounds the rows, and a host lengthens it every few tokens. This makes
/// it as long as it can be, if nothing else reads it.
void widen_listed_caches(graph &work);

} // namespace tandem::ggml
