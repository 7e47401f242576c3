#include "scale.hpp"

int scale(int value) { return factor * value; }

int scale_on_device(int value) {
  return on_device([=] { return scale(value); });
}
