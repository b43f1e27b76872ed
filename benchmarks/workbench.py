"""The time from an edit to the new pictures, in Chromium: python benchmarks/workbench.py"""

import contextlib
import io
import shutil
import statistics
import tempfile

from measure import describe_machine, duration, row, table
from playwright.sync_api import sync_playwright

import netgraph as ng

# From a click until the new dual graph has been painted, and until the page is ready to train.
TIMED = """async (button) => {
  const [start, editor] = [performance.now(), document.getElementById("editor")];
  const painted = (node, change, isDone = () => true) => new Promise((done) => {
    const stamp = () => requestAnimationFrame(() => setTimeout(() => done(performance.now())));
    new MutationObserver(() => isDone() && stamp()).observe(node, change);
  }).then((end) => (end - start) / 1000);
  button.click();
  return Promise.all([
    painted(document.getElementById("dual-sheet"), { childList: true }),
    painted(editor, { attributeFilter: ["aria-busy"] }, () => editor.ariaBusy === "false"),
  ]);
}"""


def perceptron(*widths):
    net = ng.Network()
    signals = [net.input("x1"), net.input("x2")]
    for width in widths:
        signals = net.layer(signals, width, ng.Tanh)
    net.output("y", net.neuron(signals))
    return net


def times(browser, net):
    with contextlib.redirect_stdout(io.StringIO()):
        bench = ng.workbench(net, browser=False, block=False)
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(bench.address)
    page.wait_for_selector("#dual-e0", state="attached")
    for what in ["Synapse", "Summator", "Bias", "Multiplier"] * 3:
        before = len(net)
        yield page.get_by_role("button", name=what, exact=True).evaluate(TIMED)
        assert len(net) == before + 1
        page.wait_for_timeout(400)  # The elements glide to their places.
    page.close()
    bench.close()


if __name__ == "__main__":
    describe_machine("playwright")
    table("Elements", "To the new dual graph", "To the new lesson")
    with (
        sync_playwright() as tools,
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
    ):
        browser = tools.chromium.launch(executable_path=shutil.which("chromium"))
        for net in perceptron(3), perceptron(6, 6), perceptron(12, 12):
            found = zip(*times(browser, net), strict=True)
            row(str(len(net)), *(duration(statistics.median(column)) for column in found))
