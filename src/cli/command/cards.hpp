// What the kernel's view of a graphics card says about why no driver offers it.
#pragma once

#include "base/graphics_cards.hpp"

namespace tandem::cli {

std::string card_vendor(const graphics_card &card);

/// The likeliest reason, and the remedy.
std::string advice_for_unusable(const graphics_card &card);

} // namespace tandem::cli
