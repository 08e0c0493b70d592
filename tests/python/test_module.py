"""python -m blasmux."""

import json

import pytest


def test_it_runs_the_script_and_passes_on_its_arguments_and_status(python):
    script = "product(); print(sys.argv, 'u' in sys._xoptions); sys.exit(7)"
    words = "-X u -m blasmux --mode gpu --json script.py --mode -m blasmux".split()
    done = python(script, *words, status=7)
    assert done.stdout == "['script.py', '--mode', '-m', 'blasmux'] True\n"
    assert json.loads(done.stderr)["gpu_calls"] == 1


@pytest.mark.parametrize(
    "words",
    [
        "--mode=gpu --tf32 script.py",
        "--tf32 on --mode GPU -- script.py",
        "--mode gpu --tf32 -m script",
        "--mode gpu --report . --tf32 -c __import__('script').product()",
        "--mode gpu --tf32 folder",
    ],
)
def test_options_end_where_pythons_words_start(python, tmp_path, words):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/__main__.py").symlink_to(tmp_path / "script.py")
    summary = python("product()", "-m", "blasmux", *words.split()).stderr
    assert "with TF32 allowed" in summary
    assert "1 call on the GPU" in summary


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--min-size banana script.py", '--min-size "banana" is not understood'),
        ("--trace script.py", "--trace needs a value"),
        ("--nonsense script.py", "--nonsense"),
        ("profile script.py", 'there is no command "profile"'),
        ("doktor", "did you mean doctor"),
        ("", "Usage: python -m blasmux"),
    ],
)
def test_a_wrong_command_line_names_the_cause(python, words, cause):
    assert cause in python("print('ran')", "-m", "blasmux", *words.split(), status=2).stderr


def test_a_command_is_passed_on(python):
    assert "BLASMUX_MODE" in python("pass", "-m", "blasmux", "config").stdout


def test_an_install_and_a_profile_inside_it_count_each_call_once(python):
    script = """
        blasmux.install(mode="gpu")
        product()
        assert profiled(factorise) == {("dpotrf", "gpu"): 1}
    """
    assert json.loads(python(script, "-m", "blasmux", "--json", "script.py").stderr)["gpu_calls"] == 2
