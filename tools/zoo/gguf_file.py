"""Writes GGUF files. Weights are drawn from pools of random blocks, so gigabytes take seconds."""

import itertools
import os
import struct
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from zoo.formats import FORMATS, random_blocks
from zoo.model import Tensor

ALIGNMENT = 32
RUN = 256  # weights in one draw from a pool
POOL_RUNS = 8192
RUNS_PER_WRITE = 1 << 15


def text(value: str) -> bytes:
    data = value.encode()
    return struct.pack("<Q", len(data)) + data


def encode(value: object) -> bytes:
    """A GGUF value with its type tag. Scalar integers are unsigned, those in arrays signed."""
    if isinstance(value, str):
        return struct.pack("<I", 8) + text(value)
    if not isinstance(value, list):
        tag, code = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}[type(value)]
        return struct.pack("<I" + code, tag, value)
    if isinstance(value[0], str):
        return struct.pack("<IIQ", 9, 8, len(value)) + b"".join(map(text, value))
    tag, code = {bool: (7, "?"), int: (5, "i"), float: (6, "f")}[type(value[0])]
    return struct.pack(f"<IIQ{len(value)}{code}", 9, tag, len(value), *value)


def aligned(size: int) -> int:
    return size + -size % ALIGNMENT


def write_at(file: int, data: bytes | memoryview, offset: int) -> None:
    rest = memoryview(data)
    while rest:
        done = os.pwrite(file, rest, offset)
        rest, offset = rest[done:], offset + done


def write_draws(file: int, pool: np.ndarray, size: int, offset: int, seed: int) -> None:
    picks = np.random.default_rng((seed, offset)).integers(
        len(pool), size=-(-size // pool.shape[1])
    )
    write_at(file, pool.take(picks, axis=0).reshape(-1)[:size].data, offset)


def header(keys: dict[str, object], tensors: list[Tensor], offsets: list[int]) -> bytes:
    parts = [b"GGUF", struct.pack("<IQQ", 3, len(tensors), len(keys))]
    parts += [text(key) + encode(value) for key, value in keys.items()]
    for t, offset in zip(tensors, offsets, strict=True):
        layout = f"<I{len(t.extents)}QIQ"
        parts += [
            text(t.name),
            struct.pack(layout, len(t.extents), *t.extents, FORMATS[t.kind].id, offset),
        ]
    return b"".join(parts)


def write(
    path: Path,
    keys: dict[str, object],
    tensors: list[Tensor],
    random: np.random.Generator,
    seed: int,
    hollow: bool = False,
) -> None:
    *offsets, end = 0, *itertools.accumulate(aligned(t.size) for t in tensors)
    first_bytes = header(keys, tensors, offsets)
    start = aligned(len(first_bytes))

    pools: dict[tuple[str, float], np.ndarray] = {}
    jobs: list[Future[None]] = []
    path.parent.mkdir(parents=True, exist_ok=True)
    # Renamed at the end, so that an interrupted run leaves nothing that looks like a model.
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as out, ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as workers:
            file = out.fileno()
            out.truncate(start + end)
            write_at(file, first_bytes, 0)
            for tensor, offset in zip(tensors, offsets, strict=True):
                if tensor.values is not None:
                    write_at(file, tensor.values.tobytes(), start + offset)
                if tensor.values is not None or hollow:
                    continue
                key = tensor.kind, tensor.sigma
                if key not in pools:
                    pools[key] = random_blocks(*key, POOL_RUNS * RUN, random).reshape(POOL_RUNS, -1)
                step = RUNS_PER_WRITE * pools[key].shape[1]
                for done in range(0, tensor.size, step):
                    size, at = min(step, tensor.size - done), start + offset + done
                    jobs.append(workers.submit(write_draws, file, pools[key], size, at, seed))
            for job in jobs:
                job.result()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
