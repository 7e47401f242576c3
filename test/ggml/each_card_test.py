"""Every zoo model and the diffusion graphs, at their real widths, as each card would run them.

each_card_test.py TANDEM LIBRARY STAND_IN_FOLDER LLAMA_BENCH MODEL_ZOO PLAN_DIFFUSION PTXAS OLD_PTXAS

The stand-in for NVIDIA's driver runs no kernel, but keeps the code that it is given.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from step_count_test import TABLE, WITH_LORA

TANDEM, LIBRARY, STAND_IN, LLAMA_BENCH, ZOO, PLAN_DIFFUSION, PTXAS, OLD_PTXAS = sys.argv[1:9]
CARDS = {
    "gtx1050": "sm_61",
    "rtx2060": "sm_75",
    "a100": "sm_80",
    "rtx3060": "sm_86",
    "rtx4090": "sm_89",
    "rtx5090": "sm_120",
}
SETTINGS = {
    "GGML_BACKEND_PATH": LIBRARY,
    "LD_LIBRARY_PATH": STAND_IN,
    "STAND_IN_HOLLOW": "1",
    "STAND_IN_INTEGRATED": "0",  # so that nothing reads the weights to pin them
    "TANDEM_DEVICES": "cuda:0",
    "TANDEM_GGML_PLAN": "1",
}


def run(*command: object, settings: dict[str, str] | None = None) -> str:
    words, environment = list(map(str, command)), os.environ | (settings or {})
    result = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise AssertionError(result.stderr[-3000:])
    return result.stdout + result.stderr


if __name__ == "__main__":
    import time
    folder=Path('/tmp/k')
    for model,row in TABLE.items():
        if model.endswith(WITH_LORA): continue
        t=time.time()
        run(sys.executable, ZOO, model, folder/"m.gguf", "--layers", row.layers, "--hollow")
        for card in CARDS:
            d=folder/card/model; d.mkdir(parents=True,exist_ok=True)
            log=run(LLAMA_BENCH,"-m",folder/"m.gguf","-dev","Tandem0","-fa","1","-t","1","-r","1","--no-warmup","-lm","mmap","-p","0","-n","0","-pg","512,1",settings=SETTINGS|{"STAND_IN_KEEPS_KERNELS":str(d),"TANDEM_IMITATE_CARD":card})
            (folder/f"{card}_{model}.log").write_text(log)
        print(model,time.time()-t,flush=True)
