"""The tests run the installed package in new interpreters, since an install cannot be undone.

They use the simulated device, or the real one if TEST_DEVICE is gpu.
"""

import os
import subprocess
import sys
import textwrap

import pytest

# Goes before every script. numpy and scipy have a BLAS each, under other names.
PRELUDE = """\
import io, json, os, sys
import blasmux

def product(_=None):
    import numpy as np
    a = np.full((96, 96), 2.0)
    assert (a @ (a + 1) == 6 * 96).all()

def factorise(_=None):
    import numpy as np, scipy.linalg
    assert np.allclose(scipy.linalg.lapack.dpotrf(4 * np.eye(96))[0], 2 * np.eye(96))

def places(text):
    return {(row["routine"], row["reason"] or row["where"]): row["calls"] for row in json.loads(text)["routines"]}

def profiled(work, **options):
    with blasmux.profile(json=True, file=(text := io.StringIO()), **options):
        work()
    return places(text.getvalue())

"""


@pytest.fixture(scope="session")
def base_environment():
    env = {name: text for name, text in os.environ.items() if not name.startswith(("BLASMUX_", "PYTEST_"))}
    env |= {"BLASMUX_SCOPE": f"python-{os.getpid()}", "BLASMUX_TIMEOUT": "60s", "OPENBLAS_NUM_THREADS": "1"}
    env |= {"BLASMUX_DEVICE": "auto" if os.environ.get("TEST_DEVICE") == "gpu" else "sim"}
    yield env
    subprocess.run([sys.executable, "-m", "blasmux", "stop"], env=env, check=True, capture_output=True)


@pytest.fixture
def prelude():
    return PRELUDE


@pytest.fixture
def python(base_environment, tmp_path):
    """Runs the interpreter, with `script` in script.py. A keyword in capitals sets a variable."""

    def run(script, *words, status=0, **variables):
        body = textwrap.indent(textwrap.dedent(script), "    ")
        (tmp_path / "script.py").write_text(f"{PRELUDE}if __name__ == '__main__':\n{body}")
        done = subprocess.run(
            [sys.executable, *(words or ["script.py"])],
            env=base_environment | variables,
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
