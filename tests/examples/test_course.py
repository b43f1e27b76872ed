"""Each script of the course runs, prints what it teaches, and leaves its page."""

import runpy
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[2] / "examples" / "course").glob("*.py"))
TAUGHT = {
    "1_one_neuron": "0.5298 × 2 = 1.0597",
    "2_branching": "2 (direct) + 12 (by the square) = 14",
    "3_product": "The factors get 3 and 4.",
    "4_shared_weights": "4 + 3 = 7",
    "5_xor": "-1.00 1.00 1.00 -1.00",
    "6_your_own_element": "agrees",
    "7_sigma_pi_pair": "the largest error is 0.00",
    "8_delay": "-0.9803 by hand, and -0.9803 by net.gradient",
    "9_classification": "Predicted: cold cold mild mild hot hot",
    "10_vanishing_gradients": "0.2244 0.0502 0.0110 0.0022",
    "11_dual_of_the_dual": "-0.4794 by the dual of the dual, and −sin x = -0.4794",
}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert TAUGHT[script.stem] in capsys.readouterr().out
    assert [path.stem for path in tmp_path.iterdir()] == [script.stem]
