"""blasmux.install(), its settings, and the workers that it reaches."""

import os
import time

import pytest


@pytest.mark.parametrize("before", ["pass", "import numpy", "product()", "product(); factorise()"])
def test_it_reaches_libraries_from_before_and_after(python, before):
    done = python(f"""
        {before}
        blasmux.install(mode="gpu")
        blasmux.install()
        blasmux.install(mode="gpu")
        assert profiled(lambda: (product(), factorise())) == {{("dgemm", "gpu"): 1, ("dpotrf", "gpu"): 1}}
        assert os.environ["LD_PRELOAD"].count("libblasmux") == 1
    """)
    assert done.stdout + done.stderr == ""


@pytest.mark.parametrize(
    ("method", "before"), [("fork", False), ("spawn", False), ("forkserver", False), ("forkserver", True)]
)
def test_it_reaches_workers_of_multiprocessing(python, method, before):
    python(f"""
        import multiprocessing
        def work():
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                pool.map(product, range(4))
        if {before}:
            work()
        blasmux.install(mode="gpu")
        assert profiled(work) == {{("dgemm", "gpu"): 4}}
    """)


def test_it_reaches_workers_of_joblib_which_has_some_already(python):
    python("""
        import joblib
        work = lambda: joblib.Parallel(2)(joblib.delayed(product)() for _ in range(4))
        work()
        blasmux.install(mode="gpu")
        assert profiled(work) == {("dgemm", "gpu"): 4}
        assert profiled(work) == {("dgemm", "gpu"): 4}
    """)


def test_numpys_transposes_are_shared_among_threads(python):
    done = python("""
        import numpy as np
        a = np.random.default_rng(1).random((1100, 1100))
        a = a + a.T + 1100 * np.eye(1100)
        alone = np.linalg.cholesky(a)
        blasmux.install(mode="gpu", threads=2, log="debug")
        product()
        assert np.allclose(np.linalg.cholesky(a), alone, rtol=1e-12, atol=1e-14)
    """)
    assert "strided copies are shared among 2 threads" in done.stderr


def test_settings_are_taken_as_people_write_them(python, tmp_path):
    python("""
        import pathlib
        settings = dict(MIN_SIZE=[2000, "dgemm=64"], tf32=True, BLASMUX_MAX_WAIT="never", streams=None)
        blasmux.install(report=pathlib.Path("my reports"), **settings)
        blasmux.install(report="my reports")
        assert profiled(lambda: (product(), factorise())) == {("dgemm", "gpu"): 1, ("dpotrf", "small"): 1}
    """)
    (report,) = (tmp_path / "my reports").iterdir()
    assert '"tf32": true' in report.read_text()


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("install(min_size='big')", 'ValueError: min_size "big" is not understood: it takes auto, a size'),
        ("install(minsize=3)", "TypeError: minsize is not a setting; did you mean min_size?"),
        ("install(json=True)", "TypeError: json is not a setting"),
        ("mode('fast').__enter__()", "ValueError: 'fast' is not a mode"),
    ],
)
def test_a_bad_argument_names_the_cause(python, call, error):
    assert error in python(f"blasmux.{call}", status=1).stderr


def test_a_setting_that_comes_too_late_is_refused_and_taken_back(python):
    done = python("""
        blasmux.install()
        blasmux.install(mode="cpu")
        try:
            blasmux.install(mode="gpu", tf32=True)
        except RuntimeError as error:
            print(error)
        assert os.environ["BLASMUX_MODE"] == "cpu" and "BLASMUX_TF32" not in os.environ
        assert profiled(product) == {("dgemm", "disabled"): 1}
    """)
    assert "it is too late to change BLASMUX_" in done.stdout


def test_a_worker_may_repeat_its_parents_install_after_a_call(python):
    python("""
        import subprocess
        blasmux.install(report="reports", mode="gpu")
        again = "from script import *; product(); blasmux.install(report='reports', mode='GPU')"
        assert profiled(lambda: subprocess.run([sys.executable, "-c", again], check=True)) == {("dgemm", "gpu"): 1}
    """)


def test_with_no_gpu_everything_works_and_it_says_so_once(python):
    script = """
        import multiprocessing, time
        blasmux.install()
        with multiprocessing.get_context("spawn").Pool(2, blasmux.install) as pool:
            pool.map(product, range(4))
        assert profiled(product, mode="gpu") == {("dgemm", "no_device"): 1}
    """
    said = python(script, BLASMUX_DEVICE="auto", CUDA_VISIBLE_DEVICES="").stderr
    assert said.startswith("blasmux: every call will run on the CPU: ")
    assert said.count("\n") == 1
    assert python("blasmux.install(device='none'); product()").stderr == ""


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("os.kill(os.getpid(), 9)", -9)])
def test_it_leaves_no_child_and_no_file(python, tmp_path, ending, status):
    script = f"""
        import pytest
        blasmux.install()
        with blasmux.profile(file=io.StringIO()), pytest.raises(ChildProcessError):
            product()
            os.wait()
        assert os.listdir(os.environ["BLASMUX_REPORT"])
        print(os.environ["BLASMUX_REPORT"], flush=True)
        {ending}
    """
    directory = python(script, status=status).stdout.strip()
    deadline = time.monotonic() + 60
    while os.path.exists(directory) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not os.path.exists(directory)
    assert os.listdir(tmp_path) == ["script.py"]


def test_it_starts_a_server_and_keeps_it(python):
    python("""
        import subprocess, time
        def servers():
            return json.loads(subprocess.check_output([sys.executable, "-m", "blasmux", "status", "--json"]))["servers"]
        blasmux.install(scope=f"kept-{os.getpid()}", idle_exit="300ms")
        while not (first := servers()):
            time.sleep(0.05)
        time.sleep(1)
        assert [server["pid"] for server in servers()] == [first[0]["pid"]]
    """)
