// The members xy() to wwww() and rg() to aaaa(), included in the body of `vec_interface`.
// A macro cannot use itself, so each position has its own.
#pragma once

#define TANDEM_SWIZZLE(name, ...)                                                                  \
  constexpr auto name() { return self().template swizzle<__VA_ARGS__>(); }                         \
  constexpr auto name() const { return self().template swizzle<__VA_ARGS__>(); }
#define TANDEM_SWIZZLE_3(p, q, r, s, name, ...)                                                    \
  TANDEM_SWIZZLE(name, __VA_ARGS__)                                                                \
  TANDEM_SWIZZLE(name##p, __VA_ARGS__, 0)                                                          \
  TANDEM_SWIZZLE(name##q, __VA_ARGS__, 1)                                                          \
  TANDEM_SWIZZLE(name##r, __VA_ARGS__, 2)                                                          \
  TANDEM_SWIZZLE(name##s, __VA_ARGS__, 3)
#define TANDEM_SWIZZLE_2(p, q, r, s, name, ...)                                                    \
  TANDEM_SWIZZLE(name, __VA_ARGS__)                                                                \
  TANDEM_SWIZZLE_3(p, q, r, s, name##p, __VA_ARGS__, 0)                                            \
  TANDEM_SWIZZLE_3(p, q, r, s, name##q, __VA_ARGS__, 1)                                            \
  TANDEM_SWIZZLE_3(p, q, r, s, name##r, __VA_ARGS__, 2)                                            \
  TANDEM_SWIZZLE_3(p, q, r, s, name##s, __VA_ARGS__, 3)
#define TANDEM_SWIZZLE_1(p, q, r, s, name, index)                                                  \
  TANDEM_SWIZZLE_2(p, q, r, s, name##p, index, 0)                                                  \
  TANDEM_SWIZZLE_2(p, q, r, s, name##q, index, 1)                                                  \
  TANDEM_SWIZZLE_2(p, q, r, s, name##r, index, 2)                                                  \
  TANDEM_SWIZZLE_2(p, q, r, s, name##s, index, 3)
#define TANDEM_SWIZZLES(p, q, r, s)                                                                \
  TANDEM_SWIZZLE_1(p, q, r, s, p, 0)                                                               \
  TANDEM_SWIZZLE_1(p, q, r, s, q, 1)                                                               \
  TANDEM_SWIZZLE_1(p, q, r, s, r, 2)                                                               \
  TANDEM_SWIZZLE_1(p, q, r, s, s, 3)

TANDEM_SWIZZLES(x, y, z, w)
TANDEM_SWIZZLES(r, g, b, a)

#undef TANDEM_SWIZZLES
#undef TANDEM_SWIZZLE_1
#undef TANDEM_SWIZZLE_2
#undef TANDEM_SWIZZLE_3
#undef TANDEM_SWIZZLE
