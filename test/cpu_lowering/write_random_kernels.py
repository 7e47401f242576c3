#!/usr/bin/env python3
"""Write a header of seeded random kernels that are free of races and of undefined behaviour."""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path


class Level(IntEnum):
    """Who agrees on a value, or reaches a statement together."""

    GROUP = 0
    SUB_GROUP = 1
    ITEM = 2


VARIABLES = {
    Level.GROUP: ["g0", "g1"],
    Level.SUB_GROUP: ["s0"],
    Level.ITEM: ["v0", "v1", "v2", "wide", "narrow", "negative"],
}
QUERIES = {
    Level.GROUP: ["item.group()", "item.size()"],
    Level.SUB_GROUP: ["item.sub_group()"],
    Level.ITEM: ["item.id()", "item.global_id()"],
}
SHAPES = [(1, 1), (1, 7), (1, 32), (1, 45), (1, 64), (3, 7), (5, 8), (2, 33), (2, 32), (4, 16)]
INTEGERS = ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "uint64_t"]

PROLOGUE = """\
  uint32_t g0 = 1, g1 = item.group(), s0 = 2, v0 = item.input(item.global_id()), v1 = 3, v2 = 4;
  uint64_t wide = v0;
  uint8_t narrow = 5;
  int16_t negative = -6;
  uint32_t array[8] = {v0, 6, 7};
  struct { uint8_t a; uint16_t b; uint64_t c; } records[3] = {{1, 2, v0}}, record = {};
  uint32_t *pointer = array;
  item.local(item.id()) = v0;
  item.counter(item.id()) = 0;
  item.barrier();
  const auto finish = [&] {
    v1 += *pointer + negative + record.a + record.b + record.c + records[1].b;
    for (uint32_t value : array)
      v2 = v2 * 31 + value;
    item.output() = ((((wide * 31 + g0) * 31 + g1) * 31 + s0) * 31 + v0 + narrow) * 31 + v1 + v2;
  };
"""


@dataclass(frozen=True)
class Place:
    level: Level = Level.GROUP
    depth: int = 0
    loop_level: Level | None = None
    counters: tuple[tuple[str, Level], ...] = ()


class KernelWriter:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.width = self.random.choice([0, 0, 0, 0, 8, 16, 32])
        self.levels = [level for level in Level if self.width or level != Level.SUB_GROUP]
        # Each of these keeps the CPU from running work-items in lockstep, so few kernels have it.
        self.hides_uniformity = self.random.random() < 0.2
        self.has_atomics = self.random.random() < 0.2
        self.returns_early = not self.width and self.random.random() < 0.2
        self.has_parts = seed % 2 == 0
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return f"n{self.names}"

    def level_from(self, lowest: Level) -> Level:
        return self.random.choice([lowest, *(level for level in self.levels if level >= lowest)])

    def leaf(self, place: Place, level: Level) -> str:
        leaves = [f"{self.random.randrange(100)}U"]
        leaves += [name for name, counted in place.counters if counted <= level]
        for lower in self.levels:
            if lower <= level:
                leaves += VARIABLES[lower] * (1 + 2 * (lower == level)) + QUERIES[lower]
        if self.hides_uniformity:
            leaves.append("item.zero()")
        if level == Level.ITEM:
            leaves += ["*pointer", "item.lane()" if self.width else "item.id()"]
        return f"uint32_t({self.random.choice(leaves)})"

    def value(self, place: Place, level: Level, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.2:
            return self.leaf(place, level)
        a, b = (self.value(place, level, depth - 1) for _ in range(2))
        forms = [f"({a} + {b})", f"({a} * 5 ^ {b})", f"({a} - ({b} >> 3))", f"({a} / ({b} | 1))"]
        forms += [f"({a} % 3 ? {b} : 9U)", f"item.input({a})", f"item.local({a} % item.size())"]
        forms.append(self.odd_arithmetic(a, b))
        if level == Level.ITEM:
            forms += [
                f"array[{a} % 8]",
                self.own_element(place),
                "item.local(item.id() * (g0 & 1))",
            ]
            forms += [f"item.input({self.near_stride(place)})", self.near_stride(place)]
        return f"uint32_t({self.random.choice(forms)})"

    def odd_arithmetic(self, a: str, b: str) -> str:
        kind = self.random.choice(INTEGERS)
        return self.random.choice(
            [
                f"float({a} % 4096) * 0.25f + float({b} % 64)",
                f"double({a}) * 0.5 + ({b} & 255)",
                # Intel's OpenCL for CPUs traps on idle lanes if it can narrow a division to bytes.
                f"int64_t({kind}({a})) / int64_t(({b} % 99 + 1) << {b} % 2 * 20)",
                f"int32_t({a} | 1) % (int8_t({b}) | 1)",
                f"uint64_t({a}) * {b} >> 29",
                f"__builtin_popcount({a}) + __builtin_clz({b} | 1)",
                f"{kind}({a}) < {kind}({b})",
            ]
        )

    def near_stride(self, place: Place) -> str:
        """Has a stride from lane to lane, except where it wraps around."""
        start, number = self.leaf(place, Level.GROUP), self.random.randrange(1, 70)
        step = self.random.choice([1, 1, 1, 2, 3, 4, 16, -1, "(g1 % 3)"])
        ramp = f"{self.random.choice(INTEGERS)}(item.id() * {step} + {start} - {number})"
        cuts = ["", ">> 1", ">> 5", "& 63", "& ~31", "& 60", f"/ {number}", f"% {number}"]
        cuts += [f"/ int({start} % 90 + 1)", f"% int({start} % 90 + 1)"]
        return f"{ramp} {self.random.choice(cuts)}"

    def own_element(self, place: Place) -> str:
        index = self.leaf(place, self.level_from(Level.GROUP))
        kind, count = self.random.choice(INTEGERS), self.random.choice([1, 1, 2, 3, 4])
        return f"item.template own<{kind}, {count}>({index} % {count})"

    def condition(self, place: Place, level: Level) -> str:
        return f"{self.value(place, level)} % {self.random.randrange(2, 5)} == 0"

    def block(self, place: Place, length: int = 0) -> str:
        inner = replace(place, depth=place.depth + 1)
        lines = [self.statement(inner) for _ in range(length or self.random.randrange(1, 4))]
        return "{\n" + "\n".join(lines) + "\n}"

    def statement(self, place: Place) -> str:
        kinds: list[Callable[[Place], str]] = [self.assign, self.assign, self.touch_array]
        if place.depth < 4:
            kinds += [self.branch, self.switch, self.loop, self.loop, self.scoped_array]
        if place.level == Level.GROUP:
            kinds += [self.barrier, self.publish, self.publish]
            kinds += [self.count] * self.has_atomics
        if self.width and place.level <= Level.SUB_GROUP:
            kinds += [self.exchange] * 3 + [self.divide] * 3 * self.has_parts
        if place.loop_level == place.level:
            kinds += [self.leave_loop] * 2
        kinds += [self.leave_kernel] * self.returns_early
        return self.random.choice(kinds)(place)

    def assign(self, place: Place) -> str:
        level = self.level_from(place.level)
        variable = self.random.choice(VARIABLES[level])
        return f"{variable} = {variable} * 33 + {self.value(place, level)};"

    def touch_array(self, place: Place) -> str:
        index, value = (self.value(place, Level.ITEM) for _ in range(2))
        forms = [f"array[{index} % 8] += {value};", f"*pointer ^= {value};"]
        forms += [f"{self.own_element(place)} ^= {value};"] * 2
        forms += [f"records[{index} % 3].{self.random.choice('abc')} ^= {value};"]
        forms += [f"record = records[{index} % 3];"]
        return self.random.choice([*forms, f"pointer = array + {index} % 8;"])

    def scoped_array(self, place: Place) -> str:
        name = self.name()
        first, last, index = (self.value(place, Level.ITEM, 1) for _ in range(3))
        declaration = f"uint32_t {name}[3] = {{{first}, 1, {last}}};"
        return f"{{ {declaration}\n{self.block(place)}\nv1 += {name}[{index} % 3]; }}"

    def branch(self, place: Place) -> str:
        inner = replace(place, level=self.level_from(place.level))
        text = f"if ({self.condition(place, inner.level)}) {self.block(inner)}"
        return text + (f" else {self.block(inner)}" if self.random.random() < 0.5 else "")

    def switch(self, place: Place) -> str:
        inner = replace(place, level=self.level_from(place.level), loop_level=None)
        return (
            f"switch ({self.value(place, inner.level)} % 3) {{\n"
            f"case 0: {self.block(inner, 1)} [[fallthrough]];\n"
            f"case 1: {self.block(inner, 1)} break;\n"
            f"default: {self.block(inner, 1)} }}"
        )

    def loop(self, place: Place) -> str:
        level, name = self.level_from(place.level), self.name()
        inner = Place(level, place.depth, level, (*place.counters, (name, level)))
        bound = self.random.choice(["3", f"{self.value(place, level, 1)} % 4"])
        body = self.block(inner)
        forms = [
            f"for (uint32_t {name} = 0; {name} < {bound}; ++{name}) {body}",
            f"{{ uint32_t {name} = 0; do {body} while (++{name} < {bound}); }}",
            # A loop with two entries.
            f"{{ uint32_t {name} = 0; if ({self.condition(place, level)}) goto into_{name};\n"
            f"for (; {name} < {bound}; ++{name}) {{ {self.assign(inner)} into_{name}: {body} }} }}",
        ]
        return self.random.choices(forms, weights=[5, 3, 1])[0]

    def leave_loop(self, place: Place) -> str:
        jump = self.random.choice(["break", "continue"])
        return f"if ({self.condition(place, place.level)}) {jump};"

    def leave_kernel(self, place: Place) -> str:
        return f"if ({self.value(place, self.level_from(place.level))} % 7 == 0) return finish();"

    def barrier(self, _: Place) -> str:
        return "item.barrier();"

    def publish(self, place: Place) -> str:
        return (
            f"{{ const uint32_t value = {self.value(place, Level.ITEM)};\n"
            "item.barrier(); item.local(item.id()) = value; item.barrier(); }"
        )

    def count(self, place: Place) -> str:
        index, value = (self.value(place, Level.ITEM, 1) for _ in range(2))
        return (
            f"item.add_to_counter({index} % item.size(), {value});\n"
            "item.barrier(); v0 += item.counter(item.id()); item.barrier();"
        )

    def exchange(self, place: Place) -> str:
        value, lane = (self.value(place, Level.ITEM, 1) for _ in range(2))
        return self.random.choice(
            [
                f"v0 += item.shuffle({value}, {lane} % item.lanes());",
                f"v1 ^= item.shuffle_xor({value}, {self.random.randrange(1, self.width)});",
                f"s0 += item.shuffle({value}, 0);",
                f"s0 ^= item.ballot({self.condition(place, Level.ITEM)});",
                "item.sub_group_barrier();",
            ]
        )

    def divide(self, place: Place) -> str:
        """Parts of the sub-group take different paths, and exchange values on them."""
        part, rounds = self.name(), self.name()
        alone = Place(Level.ITEM, max(place.depth, 2), None, place.counters)
        size = self.random.choice([2, 4, 8])
        guard, maker = self.random.choice(
            [
                ("", f"item.side({self.condition(place, Level.ITEM)})"),
                (f"if (item.lanes() % {size} == 0) ", f"item.template run<{size}>()"),
            ]
        )

        def shuffle(member: str) -> str:
            return f"item.shuffle_among({part}, {self.value(alone, Level.ITEM, 1)}, {member})"

        def path() -> str:
            return f"{self.block(alone, 1)} v0 += {shuffle(self.leaf(alone, Level.ITEM))};"

        return (
            f"{{ {guard}{{ const auto {part} = {maker};\n"
            f"for (uint32_t {rounds} = {shuffle('0')} % 3; {rounds} != 0; --{rounds}) {{\n"
            f"if ({shuffle('1')} % 2) {{ {path()} continue; }}\n"
            f"{path()} if ({shuffle('0')} % 4 == 0) break; }} }} }}"
        )

    def write(self) -> str:
        rows, columns = self.random.choice(SHAPES)
        is_required = str(self.random.random() < 0.3).lower()
        return (
            f"struct seed_{self.seed} {{\n"
            f"static constexpr uint32_t seed = {self.seed}, width = {self.width};\n"
            f"static constexpr uint32_t rows = {rows}, columns = {columns};\n"
            f"static constexpr bool requires_shape = {is_required};\n"
            f"static constexpr bool returns_early = {str(self.returns_early).lower()};\n"
            "template <class Item> static void run(Item &item) {\n"
            f"{PROLOGUE}{self.block(Place(), 6)}\nfinish();\n}}\n}};\n"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    arguments.output.write_text(
        "#pragma once\n// NOLINTBEGIN\n#include <cstdint>\n#include <tuple>\n"
        "namespace tandem::test {\n"
        + "".join(KernelWriter(seed).write() for seed in seeds)
        + f"using random_kernels = std::tuple<{', '.join(f'seed_{seed}' for seed in seeds)}>;\n"
        + "}\n// NOLINTEND\n"
    )


if __name__ == "__main__":
    main()
