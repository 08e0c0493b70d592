"""blasmux.profile() and blasmux.mode()."""

import re


def test_a_profile_has_its_own_block_alone(python):
    python("""
        import time
        blasmux.install(mode="gpu")
        product()
        factorise()
        time.sleep(1)
        def outer():
            product()
            assert profiled(factorise) == {("dpotrf", "gpu"): 1}
        assert profiled(outer) == {("dgemm", "gpu"): 1, ("dpotrf", "gpu"): 1}
        start = time.monotonic_ns()
        with blasmux.profile(json=True, file=(text := io.StringIO())):
            product()
            time.sleep(0.1)
        report = json.loads(text.getvalue())
        assert 0 < report["run_gpu_ns"] < report["run_ns"] - 1e8
        assert report["wall_ns"] < report["run_ns"] < time.monotonic_ns() - start
    """)


def test_small_calls_are_counted_exactly(python):
    python("""
        import numpy as np
        a, b = np.ones((2, 4, 4))
        def many():
            for _ in range(5000):
                a @ b
        for _ in range(2):
            assert profiled(many) == {("dgemm", "small"): 5000}
    """)


def test_the_summary_is_printed_even_if_the_block_raises(python):
    done = python(
        """
        with blasmux.profile():
            pass
        with blasmux.profile(mode="gpu"):
            product()
            raise KeyError("mine")
        """,
        status=1,
    )
    assert re.match(r"blasmux: the block took .*, and called no routine.*\nblasmux: the block took ", done.stdout)
    assert re.search(r"^dgemm .* 1 .* gpu$", done.stdout, re.MULTILINE)
    assert "exited" not in done.stdout
    assert "KeyError: 'mine'" in done.stderr


def test_a_mode_lasts_for_its_block(python):
    python("""
        import contextlib
        with blasmux.mode("GPU"):
            with contextlib.suppress(KeyError), blasmux.mode("cpu"):
                assert profiled(product) == {("dgemm", "disabled"): 1}
                raise KeyError
            assert profiled(product) == {("dgemm", "gpu"): 1}
        assert profiled(product) == {("dgemm", "small"): 1}
    """)


def test_a_report_on_standard_error_is_kept_and_a_profile_says_why_it_cannot_be(python):
    done = python("blasmux.install(mode='gpu'); product(); profiled(product)", status=1, BLASMUX_REPORT="stderr")
    assert "a profile needs BLASMUX_REPORT to be unset" in done.stderr
    assert "1 call on the GPU" in done.stderr
