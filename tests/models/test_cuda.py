"""The choices made for a CUDA card, with stand-ins for the driver's and torch's answers."""

import ctypes
import subprocess
import sys
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from videograph.models.captioning.captioner import Captioner
from videograph.models.errors import ModelError
from videograph.models.runtime import backend, cuda, cuda_probe
from videograph.models.runtime.backend import Backend, choose_backend
from videograph.models.runtime.torch_runner import TorchRunner

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nMore advice"


class Machine:
    """An RTX 30 card that works, until a test changes something."""

    def __init__(self):
        self.status, self.version, self.build = 0, 13000, "cu130"
        self.available, self.major, self.kernel_error = True, 8, ""
        self.torch_imports = 0

    def ask(self, subject):
        if subject == "driver":
            return {"status": self.status, "version": self.version, "card": f"sm_{self.major}"}
        self.torch_imports += 1
        return asdict(cuda_probe.try_torch())

    def ones(self, count, device):
        if self.kernel_error:
            raise RuntimeError(self.kernel_error)
        return torch.zeros(count)

    def new_run(self, device="auto", precision="auto"):
        backend._cuda_precision.cache_clear()
        return choose_backend(device, precision)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    machine = Machine()
    monkeypatch.setenv("VIDEOGRAPH_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(cuda, "ctypes", SimpleNamespace(CDLL=lambda name: None))
    monkeypatch.setattr(cuda, "_ask", machine.ask)
    monkeypatch.setattr(cuda, "_torch_build", lambda: machine.build)
    monkeypatch.setattr(torch, "ones", machine.ones)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: machine.available)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: machine)
    monkeypatch.setattr(torch.cuda, "_check_bf16_tensor_supported", lambda device: True)
    yield machine
    backend._cuda_precision.cache_clear()


@pytest.mark.parametrize(("major", "precision"), [(7, "fp16"), (8, "bf16"), (12, "bf16")])
def test_bf16_is_only_for_cards_that_have_it(machine, major, precision):
    machine.major = major
    assert machine.new_run() == Backend("cuda", precision)
    assert Captioner(machine.new_run()).precision == precision
    assert machine.new_run(precision="fp32") == Backend("cuda", "fp32")


def test_a_card_without_kernels_is_left_alone_until_torch_changes(machine):
    machine.kernel_error = NO_KERNEL
    assert [machine.new_run().device for _ in range(3)] == ["cpu"] * 3
    assert machine.torch_imports == 1
    with pytest.raises(ModelError, match=r"no kernel image.*device\); install.*--device cpu$"):
        machine.new_run("cuda")
    machine.kernel_error, machine.build = "", "cu126"
    assert machine.new_run().device == "cuda"


def test_a_mended_or_newer_driver_is_noticed_at_once(machine):
    machine.status = 803  # the library and the kernel's module do not match
    assert machine.new_run().device == "cpu" and not machine.torch_imports
    machine.status, machine.version, machine.available = 0, 12020, False
    assert machine.new_run().device == "cpu"
    machine.version, machine.available = 13000, True
    assert [machine.new_run().device for _ in range(3)] == ["cuda"] * 3
    assert machine.torch_imports == 2


def test_asking_for_cuda_overrules_and_replaces_a_stored_answer(machine):
    machine.available = False
    assert machine.new_run().device == "cpu"
    with pytest.raises(ModelError, match="finds no CUDA device"):
        choose_backend("cuda")
    machine.available = True
    assert choose_backend("cuda").device == machine.new_run().device == "cuda"


def test_a_busy_card_is_not_remembered(machine):
    machine.kernel_error = "CUDA error: CUDA-capable device(s) is/are busy or unavailable"
    assert machine.new_run().device == "cpu"
    machine.kernel_error = ""
    assert machine.new_run().device == "cuda"


def test_the_child_process_answers_as_this_one_would(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "finds no CUDA device" in cuda._ask("torch")["fault"]
    assert cuda._torch_build()[0] in torch.__version__


def test_the_driver_is_described_through_its_c_interface(monkeypatch):
    def write_version(pointer):
        ctypes.cast(pointer, ctypes.POINTER(ctypes.c_int))[0] = 12080
        return 0

    def write_name(name, size, card):
        name.value = b"Tesla T4"
        return 0

    driver = SimpleNamespace(
        cuInit=lambda flags: 0,
        cuDriverGetVersion=write_version,
        cuDeviceGet=lambda card, index: 0,
        cuDeviceGetName=write_name,
    )
    monkeypatch.setattr(ctypes, "CDLL", lambda name: driver)
    assert cuda_probe.describe_driver() == {"status": 0, "version": 12080, "card": "Tesla T4"}
    driver.cuInit = lambda flags: 100
    assert cuda_probe.describe_driver()["status"] == 100


def test_choosing_a_backend_imports_no_torch():
    code = f"import sys, {backend.__name__} as b; b.choose_backend(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


class SmallCard(torch.nn.Module):
    def __init__(self, room):
        super().__init__()
        self.room, self.sizes = room, []

    def forward(self, left, right):
        self.sizes.append(len(left))
        if len(left) > self.room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        product = left @ torch.eye(2)
        self.computed_in = product.dtype
        return product, right + 1


def test_a_batch_is_halved_until_it_fits_and_stays_small():
    module = SmallCard(room=3)
    run = TorchRunner(module, Backend("cpu", "fp32"))
    left, right = np.arange(22, dtype=np.float32).reshape(11, 2), np.arange(11)
    for expected_sizes in ([11, 6, 3, 3, 3, 2], [3, 3, 3, 2]):
        module.sizes.clear()
        product, successors = run(left, right)
        assert np.array_equal(product, left) and np.array_equal(successors, right + 1)
        assert module.sizes == expected_sizes
    module.room = 0
    with pytest.raises(ModelError, match="too little free memory"):
        run(left, right)


@pytest.mark.parametrize(
    ("precision", "dtype"),
    [("fp32", torch.float32), ("bf16", torch.bfloat16), ("fp16", torch.float16)],
)
def test_a_module_runs_at_the_chosen_precision(precision, dtype):
    module = SmallCard(room=1)
    run = TorchRunner(module, Backend("cpu", precision))
    product, _ = run(np.ones((1, 2), np.float32), np.ones(1))
    assert module.computed_in == dtype and product.dtype == np.float32


def test_the_captioner_halves_its_batch_too(monkeypatch):
    def generate(self, pictures):
        if len(pictures) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return [f"picture {picture}" for picture in pictures]

    monkeypatch.setattr(Captioner, "_generate", generate)
    captions = Captioner(Backend("cuda", "fp16")).describe(list(range(5)))
    assert captions == [f"picture {index}" for index in range(5)]
