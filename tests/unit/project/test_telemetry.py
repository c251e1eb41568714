"""The libraries that run our models report to nobody."""

import subprocess
import sys

import pytest

# Stops before the library loads, so that even a failing run sends nothing.
SHOW_THE_SWITCH = """
import importlib, os, sys

def stop(event, args):
    if event == "import" and args[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(stop)
importlib.import_module(sys.argv[1])
"""


@pytest.mark.parametrize(
    "module", ["wikifact_embedder.exported", "wikifact_worker.judges.local.nli"]
)
def test_onnx_runtime_is_loaded_with_its_telemetry_off(module, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    command = [sys.executable, "-c", SHOW_THE_SWITCH, module]
    assert subprocess.check_output(command, text=True) == "1\n"
