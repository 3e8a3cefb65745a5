import re
import subprocess
from importlib.metadata import version

from tests.deploy.images import read_stages
from tests.support import REPOSITORY


def installed(venv) -> dict[str, str]:
    names = (path.name.removesuffix(".dist-info") for path in venv.glob("lib/*/site-packages/*.dist-info"))
    return {name.replace("_", "-").lower(): release for name, release in (each.split("-") for each in names)}


def test_the_install_steps_give_the_locked_runtime_and_no_torch(images, root):
    packages = installed(root / "opt/chartline")
    assert packages.pop("chartline") == version("chartline")
    assert not {"torch", "transformers", "pytest", "pip", "uv"} & packages.keys()
    assert set(packages.items()) <= set(re.findall(r"(\S+)==(\S+)", (REPOSITORY / "requirements.lock").read_text()))
    assert installed(root / "opt/triton")["onnxruntime"] == packages["onnxruntime"]
    megabytes = int(subprocess.check_output(["du", "-sm", root / "opt/chartline"]).split()[0])
    print(f"{megabytes} MB")
    assert megabytes < 600


def test_the_images_are_pinned_and_not_root():
    stages = read_stages()
    assert all(base in stages or re.search(r":\d+\.\d+\.\d+-", base) for base, _ in stages.values())
    assert list(stages)[-1] == "chartline"
    assert [dict(stages[name][1])["USER"] for name in ("chartline", "triton")] == ["10001:10001"] * 2


def test_every_file_names_this_release():
    files = [REPOSITORY / "docker-compose.yml", REPOSITORY / "deploy/Dockerfile", *REPOSITORY.glob("k8s/**/*.yaml")]
    tags = re.findall(r"(?:chartline:|chartline-triton:|newTag: )(\d[\w.]*)", "".join(f.read_text() for f in files))
    assert set(tags) == {version("chartline")}
