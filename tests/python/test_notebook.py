"""%load_ext blasmux and %%blasmux, in a real Jupyter kernel."""

import contextlib
import json

from jupyter_client.manager import start_new_kernel


@contextlib.contextmanager
def notebook(env, folder):
    """Gives a function that runs a cell, and returns its status and all that it shows."""
    manager, client = start_new_kernel(env=env | {"IPYTHONDIR": str(folder)}, cwd=folder)

    def run(cell):
        shown = {"stdout": "", "stderr": "", "value": None, "errors": []}

        def note(message):
            content = message["content"]
            if message["msg_type"] == "stream":
                shown[content["name"]] += content["text"]
            elif message["msg_type"] == "execute_result":
                shown["value"] = content["data"]["text/plain"]
            elif message["msg_type"] == "error":
                shown["errors"].append(content["ename"])

        reply = client.execute_interactive(cell, output_hook=note, timeout=120, stop_on_error=False)
        return shown | {"status": reply["content"]["status"]}

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_notebook_that_has_used_numpy_is_reached(base_environment, prelude, tmp_path):
    with notebook(base_environment, tmp_path) as run:
        assert run(prelude + "product()")["status"] == "ok"
        assert run("%load_ext blasmux") == {"stdout": "", "stderr": "", "value": None, "errors": [], "status": "ok"}

        cell = run("%%blasmux --mode gpu\nproduct()\nanswer = 6\n%time factorise()\nanswer * 7")
        assert "blasmux: the block took" in cell["stdout"]
        assert "2 calls on the GPU" in cell["stdout"]
        assert cell["value"] == "42"

        cell = run("%%blasmux --json\nproduct()\nanswer;")
        assert json.loads(cell["stdout"])["reasons"] == {"small": 1}
        assert (cell["status"], cell["value"]) == ("ok", None)

        cell = run("%%blasmux --full --mode cpu\nproduct()\n1 / 0")
        assert "Why the CPU:" in cell["stdout"]
        assert (cell["status"], cell["errors"]) == ("error", ["ZeroDivisionError"])

        assert "invalid choice: 'fast'" in run("%%blasmux --mode fast\npass")["stderr"]
        assert "1 call on the GPU" in run("with blasmux.profile(mode='gpu'):\n    product()")["stdout"]
