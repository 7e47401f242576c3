"""An unmodified llama-server on the backend, against the same server on ggml's CPU backend.

server_test.py LLAMA_SERVER LIBRARY DENSE_MODEL MODEL_WITH_EXPERTS [TEST...]
"""

import http.client
import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import numpy as np

SERVER, LIBRARY, DENSE, EXPERTS = sys.argv[1:5]
WIDTH, VOCABULARY, FIRST_WORD = 256, 512, 259
SLOTS = 4
ENVIRONMENT = {"TANDEM_DEVICES": "cuda,cpu"} | os.environ | {"GGML_BACKEND_PATH": LIBRARY}
# Of the log-probabilities, as a share of their variance.
ERROR_LIMIT = 3e-3


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int, log: Path) -> None:
        self.process, self.port, self.log = process, port, log

    def ask(self, path: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(*(("POST", path, json.dumps(body)) if body else ("GET", path)))
            response = connection.getresponse()
            if response.status != http.HTTPStatus.OK:
                raise ConnectionError(response.read())
            return json.load(response)
        finally:
            connection.close()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.ask("/health")
            except ConnectionError:
                time.sleep(0.05)
            else:
                return
        raise RuntimeError(f"llama-server did not start:\n{self.log.read_text()[-3000:]}")

    def complete(self, prompt: list[int], **options: object) -> Any:
        """The bias keeps two runs on one path, and away from bytes that are not text."""
        request = {"prompt": prompt, "logit_bias": [[FIRST_WORD, 100]]}
        return self.ask("/completion", request | options)

    def predict(self, prompt: list[int], **options: object) -> np.ndarray:
        """Every token's log-probability at four steps."""
        answer = self.complete(prompt, n_predict=4, n_probs=VOCABULARY, **options)
        steps = [
            sorted((each["id"], each["logprob"]) for each in step["top_logprobs"])
            for step in answer["completion_probabilities"]
        ]
        return np.array(steps)[..., 1]

    def private_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


@contextmanager
def serve(model: str, devices: str, *options: str, plans: bool = True) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [SERVER, "-m", model, "-dev", devices, "--host", "127.0.0.1", "--port", str(port)]
    # With batches below 32, products in host memory stay away from the BLAS backend.
    command += ["-np", str(SLOTS), "-c", "2048", "-t", "1", "-ub", "16" if plans else "512"]
    command += ["--cache-ram", "0", "--fit", "off", *options]
    environment = ENVIRONMENT | {"TANDEM_GGML_PLAN": str(int(plans))}
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            server = Server(process, port, Path(log.name))
            server.wait_until_ready()
            yield server
        finally:
            process.kill()
            process.wait()


def prompt_of(length: int) -> list[int]:
    return random.Random(length).choices(range(FIRST_WORD, VOCABULARY), k=length)


def send_varied_request(server: Server, seed: int) -> None:
    pick = random.Random(seed).randint
    server.complete(prompt_of(pick(1, 120)), n_predict=pick(1, 12), cache_prompt=False)


def write_adapter(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    noise = np.random.default_rng(1)
    for name in ("blk.0.attn_q", "blk.1.attn_output", "blk.3.attn_output"):
        for half, shape in (("a", (8, WIDTH)), ("b", (WIDTH, 8))):
            values = noise.normal(0, 0.15, shape).astype(np.float32)
            writer.add_tensor(f"{name}.weight.lora_{half}", values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def error_of(found: np.ndarray, expected: np.ndarray) -> float:
    return float(np.mean((found - expected) ** 2) / np.var(expected))


class Case(unittest.TestCase):
    def start(self, model: str, *options: str, devices: str = "Tandem0") -> tuple[Server, Server]:
        """The server under test and its reference."""
        ours = self.enterContext(serve(model, devices, *options))
        self.addCleanup(lambda: self.assertIn("MUL_MAT", ours.log.read_text(errors="replace")))
        self.addCleanup(lambda: self.assertNotIn("refused", ours.log.read_text(errors="replace")))
        return ours, self.enterContext(serve(model, "none", *options))

    def expect_same_predictions(self, ours: Server, reference: Server) -> None:
        prompts = [prompt_of(length) for length in (1, 5, 16, 23, 40, 9, 70, 2)]
        with ThreadPoolExecutor(SLOTS) as pool:
            for prompt, found in zip(prompts, list(pool.map(ours.predict, prompts)), strict=True):
                self.assertLess(error_of(found, reference.predict(prompt)), ERROR_LIMIT)


class OneDevice(Case):
    def test_slots_work_side_by_side(self) -> None:
        for cache in ("--kv-unified", "--no-kv-unified"):
            self.expect_same_predictions(*self.start(DENSE, cache))

    def test_layers_may_stay_on_the_cpu(self) -> None:
        self.expect_same_predictions(*self.start(DENSE, "-ngl", "2"))

    def test_experts_may_stay_on_the_cpu(self) -> None:
        self.expect_same_predictions(*self.start(EXPERTS, "--cpu-moe"))

    def test_embeddings_are_pooled(self) -> None:
        found, expected = (
            np.array(server.ask("/embedding", {"content": prompt_of(14)})[0]["embedding"])
            for server in self.start(DENSE, "--embeddings", "--pooling", "mean")
        )
        self.assertLess(error_of(found, expected), ERROR_LIMIT)

    def test_an_adapter_follows_its_scale(self) -> None:
        adapter = Path(self.enterContext(tempfile.TemporaryDirectory()), "adapter.gguf")
        write_adapter(adapter)
        servers = self.start(DENSE, "--lora", str(adapter))
        results = []
        for scale in (1, 0, 0.5):
            lora = [{"id": 0, "scale": scale}]
            found, expected = (server.predict(prompt_of(20), lora=lora) for server in servers)
            self.assertLess(error_of(found, expected), ERROR_LIMIT)
            results.append(found)
        self.assertGreater(error_of(results[0], results[1]), 10 * ERROR_LIMIT)

    def test_a_saved_slot_continues_in_another(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        ours, reference = self.start(DENSE, "--slot-save-path", folder)
        prompt = prompt_of(40)
        ours.predict(prompt[:-3], id_slot=0)
        ours.ask("/slots/0?action=save", {"filename": "slot"})
        for slot in (1, 2):
            ours.ask(f"/slots/{slot}?action=restore", {"filename": "slot"})
        found = ours.predict(prompt, id_slot=2)
        self.assertLess(error_of(found, reference.predict(prompt)), ERROR_LIMIT)
        self.assertEqual(ours.complete(prompt, n_predict=1, id_slot=1)["timings"]["prompt_n"], 3)

    def test_memory_stops_growing(self) -> None:
        """A GPU's recordings fill the plan cache over several rounds; a leak grows in all."""
        sizes: list[int] = []
        with serve(DENSE, "Tandem0", plans=False) as server, ThreadPoolExecutor(SLOTS) as pool:
            for first in range(0, 2000, 200):
                seeds = range(first, first + 200)
                list(pool.map(lambda seed: send_varied_request(server, seed), seeds))
                sizes.append(server.private_bytes())
                if len(sizes) > 1 and sizes[-1] - sizes[-2] < 8 << 20:
                    return
        self.fail(f"private memory grew in every round: {sizes}")


class TwoDevices(Case):
    def setUp(self) -> None:
        if b"Tandem1" not in subprocess.check_output([SERVER, "--list-devices"], env=ENVIRONMENT):
            self.skipTest("there is only one device")

    def test_layers_are_split(self) -> None:
        self.expect_same_predictions(*self.start(DENSE, "-ts", "1,1", devices="Tandem0,Tandem1"))

    def test_the_main_device_may_be_the_second(self) -> None:
        options = ("-sm", "none", "-mg", "1", "--verbose")
        ours = self.enterContext(serve(DENSE, "Tandem0,Tandem1", *options))
        self.expect_same_predictions(ours, self.enterContext(serve(DENSE, "none")))
        holders = re.findall(r"(Tandem\d) model buffer", ours.log.read_text(errors="replace"))
        self.assertEqual(holders, ["Tandem1"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[5:])
