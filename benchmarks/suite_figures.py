"""Drawing stored sweeps, the explorer, and a report's page."""

import atexit
import shutil
from functools import partial
from itertools import cycle

from harness import Benchmark, Job
from suite_runs import whole_space

import tiebreak as tb
from tiebreak.evaluation.report import evaluation_report
from tiebreak.output.results import open_result
from tiebreak.sweeps.figures.publishing import publish

MOVE_SLIDER = """async (place) => {
  const slider = document.querySelector('input[type=range]');
  slider.value = place;
  slider.dispatchEvent(new Event('input'));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
}"""


def drawing(count, folder):
    target = folder / "sweep.nc"
    tb.run(whole_space(count), target, variables=["region", "gain"])

    def draw():
        with open_result(target) as ds:
            publish(ds, target, afresh=True)

    return Job(draw)


def evaluation_page(groups, _):
    team = {"p_h": 0.7, "auc_m": 0.85, "trials": 300}
    tables = {
        f"site {n}": tb.read_ratings(tb.draw_decisions(**team, seed=n)) for n in range(groups)
    }
    report = evaluation_report(tb.evaluate(tables if groups > 1 else tables["site 0"], repeats=2))
    return Job(lambda: report.page().html("evaluate"))


def writing_the_page(count, _):
    return Job(partial(tb.plot.explore, tb.simulate(**whole_space(count))))


def moving_a_slider(folder):
    from playwright.sync_api import sync_playwright

    tb.plot.explore(tb.run("tree-space", folder)).save(folder / "page.html")
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto((folder / "page.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    places = cycle(range(1, 9))
    return Job(lambda: page.evaluate(MOVE_SLIDER, next(places)))


def benchmarks():
    for count in 3, 49:
        name = "A stored sweep as PNG, SVG and PDF"
        yield Benchmark(name, f"{count}⁴ cells", partial(drawing, count))
    for count in 3, 21, 37:
        yield Benchmark("`plot.explore`", f"{count}⁴ cells", partial(writing_the_page, count))
    for groups, size in {1: "one table", 3: "3 groups", 30: "30 groups"}.items():
        yield Benchmark("`evaluate`'s page", size, partial(evaluation_page, groups))
    if shutil.which("chromium"):
        yield Benchmark("The explorer's slider, until painted", "tree-space", moving_a_slider)
