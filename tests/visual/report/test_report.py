"""What a report says, and how it looks in Chromium, on a phone and in print."""

import base64
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import netgraph as ng
from netgraph.cli.fit.summary import show_json, show_text
from netgraph.learning.uncertainty import record_uncertainty
from netgraph.learning.validation import Score
from netgraph.visual.report import plots
from netgraph.visual.report.contents import Report
from netgraph_models import build_perceptron

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
FOLDER = SimpleNamespace(path=Path("out"))


def report_on(net, rows=40, noise=0.1, **changes):
    """A report on rows that a network itself made, with as many others held out."""
    random = np.random.default_rng(0)
    X, unseen_X = random.uniform(1, 3, (2, rows, len(net.inputs)))
    scores = [
        Score(label, y + random.normal(0, noise, y.shape), y)
        for label, y in (("fitted rows", net.predict(X)), ("unseen rows", net.predict(unseen_X)))
    ]
    names = [[end.name for end in ends] for ends in (net.inputs, net.outputs)]
    report = Report("data.csv", "hrbf", net, *names, X, 0, scores, "converged", [], [], [], [])
    return replace(report, **{"unseen_X": unseen_X} | changes)


def line(**changes):
    return report_on(ng.from_formula("a*x", parameters={"a": 2}), **changes)


def series(**changes):
    report = report_on(ng.from_formula("2*`y[t-1]` + `y[t-2]`"), lags=2, **changes)
    unseen = report.scores[1]
    report.scores.append(Score("last value", unseen.targets, unseen.targets + 0.01))
    return report


def many_targets(count=10):
    sizes = [
        SimpleNamespace(neurons=n, weights=n, rms=777.0, estimated_rms=888.0, chosen=n == 1)
        for n in (0, 1)
    ]
    errors = [[1.19099e-06 * (k + 1) for k in range(count)]] * 2
    return report_on(build_perceptron([2, 2, count]), sizes=sizes, size_errors=errors)


@pytest.fixture
def drawn(monkeypatch):
    """Return the axes of each plot of a report's first target."""
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))

    def drawn(report):
        figures.clear()
        plots.TargetPlots(report, 0)
        return [figure.axes[0] for figure in figures]

    return drawn


@pytest.mark.parametrize(
    ("share", "words", "beats"),
    [
        (1.2, "worse", False),
        (1.02, "no better", False),
        (0.95, "barely better", True),
        (0.7, "with 30% less error", True),
        (0.25, "4 times better", True),
        (0, "over 1,000 times better", True),
    ],
)
def test_the_verdict_compares_unseen_rows_with_the_mean(share, words, beats):
    report = line()
    Y, mean = report.scores[1].targets, report.scores[0].targets.mean()
    report.scores[1] = Score("unseen rows", Y, Y + share * (mean - Y))
    (verdict,) = report.verdicts
    assert verdict.headline == f"The model predicts y {words} than guessing the mean."
    assert f"against {np.sqrt(np.mean((Y - mean) ** 2)):.3g} for" in verdict.evidence
    assert verdict.beats_baselines is beats


def test_a_series_that_loses_to_the_last_value_is_told_so_first(capsys):
    report = series()
    report.scores.append(Score("free run", report.scores[1].targets, 9 * report.scores[1].targets))
    show_text(report, FOLDER)
    text, page = capsys.readouterr().out, report.html()
    headline = "The model predicts y worse than repeating the last value."
    assert text.startswith(headline) and page.index(headline) < page.index("<dl>")
    assert re.search("free run has .*no better than the mean", text) and "mean baseline" in text
    assert report.ranges == {"y": (report.X.min(), report.X.max())} and "Fitted from" in text


def test_a_verdict_without_evidence_claims_nothing():
    report = line()
    fitted, unseen = report.scores
    assert "untested" in replace(report, scores=[fitted]).verdicts[0].headline
    flat = Score("rows", np.ones((40, 1)), np.ones((40, 1)))
    assert "nothing to learn" in replace(report, scores=[flat, flat]).verdicts[0].headline
    unseen.predictions[:3] = np.nan
    assert re.search(
        "on 37 unseen rows is 0.*no value on 3 other", str(replace(report).verdicts[0])
    )
    unseen.predictions[:] = np.nan
    assert "The model fails" in replace(report).html()


def test_a_formulas_details_are_in_the_text_the_page_and_the_json(capsys):
    report = line(
        unseen_X=None,
        family="line",
        lines=np.arange(40) + 5,
        outliers=[7],
        parameters=[("a", 2.0, 0.1), ("b", 0.0, 0.2), ("c", 1.0, np.nan)],
        correlations=np.array([[1, -0.75, np.nan], [-0.75, 1, np.nan], [np.nan] * 3]),
        reduced_chi_square=1.25,
        formula_text="a*t + b",
        matched={"t": "x"},
    )
    for score in report.scores:
        score.targets[7] += 100
    show_text(report, FOLDER)
    for text in (capsys.readouterr().out, report.html()):
        for words in ("hrbf, line", "line 12", "χ² = 1.25", "-0.7500", "a*t + b", "t is x"):
            assert words in text
        assert "times better" in text and "leaves out 1 outlier; with all rows, it is 15.8" in text
    show_json(report, FOLDER)
    results = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert results["outlier_lines"] == [12] and results["correlations"][0] == [1, -0.75, None]
    assert results["verdicts"][0]["beats_baselines"] and results["matched"] == {"t": "x"}
    assert results["errors"].keys() == {"fitted", "unseen", "mean"}


def test_a_narrow_range_far_from_zero_shows_its_width():
    report = line()
    report.X = np.linspace(1e9 + 0.25, 1e9 + 0.5, 40)[:, None]
    assert report.range_table()[1] == ["x", "1000000000.25", "1000000000.5"]


def test_each_of_many_targets_has_its_own_errors_and_plots():
    report = many_targets()
    assert report.size_table()[1][2:] == [f"{error:.4g}" for error in report.size_errors[0]]
    page = report.html()
    assert page.count("<img") == 2 * 10 + 1 and ">777<" not in page and "1.191e-05" in page


def test_the_worst_row_of_a_long_table_is_plotted(drawn):
    report = line(rows=6000)
    report.scores[0].targets[1] += 50
    curve, residuals = drawn(report)
    assert curve.dataLim.ymax > 50 and residuals.dataLim.ymin < -49
    assert len(curve.lines[0].get_xdata()) < 1600


def test_held_out_rows_are_beside_the_curve(drawn):
    report = line()
    expected = np.hstack([report.unseen_X, report.scores[1].targets])
    np.testing.assert_array_equal(drawn(report)[0].lines[1].get_xydata(), expected)


def test_a_series_is_plotted_against_time(drawn):
    report = series()
    measured = np.vstack([curve.get_xydata() for curve in drawn(report)[0].lines[::2]])
    np.testing.assert_array_equal(measured[:, 0], np.arange(1, 81))
    np.testing.assert_array_equal(measured[40:, 1:], report.scores[1].targets)


def test_the_end_of_a_refitted_series_keeps_its_place_in_time(drawn):
    report = series()
    Y, predictions = report.scores[0].targets, report.scores[0].predictions
    report.unseen_X, report.scores[1:] = report.X[30:], [Score("end", Y[30:], predictions[30:])]
    assert drawn(report)[0].lines[2].get_xdata().tolist() == [*range(31, 41)]
    assert report.mean_baseline.predictions[0, 0] == pytest.approx(Y[:30].mean())


def test_an_outlier_does_not_spoil_the_baseline():
    report = line(outliers=[7])
    report.scores[0].targets[7] = 9999
    assert report.mean_baseline.rms[0] < 2


def test_a_free_run_that_explodes_leaves_the_series_in_view(drawn):
    report = series()
    run = np.r_[np.geomspace(5, 1e300, 39), np.inf][:, None]
    report.scores.append(Score("free run", report.scores[1].targets, run))
    assert drawn(report)[0].get_ylim()[1] < 20
    assert "The free run diverges" in report.verdicts[0].evidence


@pytest.mark.parametrize("text", ["a*x", "a*x + z"])
@pytest.mark.parametrize("lags", [0, 1])
def test_error_bars_are_drawn_if_the_model_has_them(drawn, text, lags):
    report = report_on(ng.from_formula(text, parameters={"a": 2}), lags=lags)
    assert not drawn(report)[0].collections
    record_uncertainty(report.net, report.X, report.scores[0].targets)
    assert drawn(report)[0].collections


@pytest.fixture(scope="module")
def phone():
    sync_playwright = pytest.importorskip("playwright.sync_api").sync_playwright
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split())
        yield browser.new_page(viewport={"width": 390, "height": 800})


def with_long_names():
    name = "コンクリートの圧縮強度を二十八日後に測定した値" * 2
    net = ng.from_formula(f"tanh(`{name}`) + sin({'long_name_' * 8})", output=f"{name}の平均")
    parameters = [("amplitude_of_the_first_peak", -1.1909912345e-06, 1.1909912345e-106)]
    return report_on(net, noise=1.19099e-06, parameters=parameters, outliers=[3])


@pytest.mark.parametrize("make", [with_long_names, many_targets, series])
def test_nothing_is_cut_or_tiny_on_a_phone(phone, make):
    phone.set_content(make().html())
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    assert "<" not in phone.inner_text("body")
    cut = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML)"
    assert phone.locator("td, th, dd, pre, figure, figure div").evaluate_all(cut) == []
    picture = phone.locator(".plots img").first
    svg = base64.b64decode(picture.get_attribute("src").partition(",")[2]).decode()
    scale = picture.bounding_box()["width"] / float(re.search(r'viewBox="0 0 (\S+)', svg)[1])
    assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) * scale > 11


def test_an_arabic_name_leaves_a_subtraction_in_order(phone):
    phone.set_content(report_on(ng.from_formula("حرارة - 5 - ضغط")).html())
    first, second = (name.bounding_box()["x"] for name in phone.locator("pre bdi").all())
    assert first < second and phone.inner_text("pre").strip() == "y = حرارة - 5 - ضغط"


def test_a_long_formula_is_printed_whole(phone):
    if not shutil.which("pdftotext"):
        pytest.skip("there is no pdftotext on PATH")
    report = report_on(build_perceptron([8, 30, 1]))
    phone.set_content(report.html())
    command = ["pdftotext", "-raw", "-", "-"]
    text = subprocess.run(command, input=phone.pdf(), capture_output=True, check=True).stdout
    assert "".join(report.formula.split()) in "".join(text.decode().split())


def test_an_outlier_is_ringed_at_the_edge_and_flattens_nothing(drawn):
    report = line(unseen_X=None, outliers=[7])
    for score in report.scores:
        score.targets[7] = 9999
    for axes in drawn(report):
        assert np.ptp(axes.get_ylim()) < 10 and axes.lines[-1].get_ydata()[0] in axes.get_ylim()


def test_given_uncertainties_are_drawn(drawn):
    sigma = np.linspace(0.1, 0.5, 40)
    for axes in drawn(line(sigma=sigma)):
        np.testing.assert_allclose(np.ptp(axes.collections[0].get_segments(), 1)[:, 1], 2 * sigma)


def test_no_digits_are_shown_that_mean_nothing():
    assert plots.training([5.6e-3 + 1e-14, 5.6e-3], "RMS") is None
    assert line(parameters=[("a", 2.0, 1 / 3)]).parameter_table()[1][2] == "0.3333"


def test_a_neuron_of_several_converters_has_one_panel():
    net = ng.Network()
    x = net.input("x")
    with net.group("h", "neuron"):
        bump = np.sqrt(x) * np.exp(x)
    net.output("y", bump)
    assert report_on(net).html().count("<polyline") == 1
