#include "scale.hpp"

int scale_twice_on_device(int value) {
  return on_device([=] { return scale(scale(value)); });
}
