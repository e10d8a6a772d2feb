import io
from itertools import combinations

import matplotlib as mpl
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import tiebreak as tb
from tiebreak.output.files import write
from tiebreak.sweeps.figures.outcomes import UNFINISHED, choose_pair
from tiebreak.sweeps.figures.publishing import publish
from tiebreak.theory import Region

AXIS = np.linspace(0.5, 1, 11)


def mesh(ax):
    return [*ax.images, *ax.collections][0].get_array().astype(float).filled(np.nan)


def lines(ax):
    """The vertices of each boundary: ties first, and then the limit of feasibility."""
    return [np.vstack(c.get_segments()) for c in ax.collections if isinstance(c, LineCollection)]


def texts(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text) if text.get_visible())


def test_a_simulated_map_shows_its_regions_under_the_exact_boundaries():
    ds = tb.simulate(p_h=AXIS[::-1], p_m=AXIS[:6], seed=1)
    (ax,) = tb.plot.regions(ds).axes
    ds = ds.sortby("p_h")
    is_tie = (ds.p_h == 1) | (ds.p_h == ds.p_m)
    assert (ds.region.where(is_tie) == Region.UNRESOLVED).sum() == is_tie.sum()
    np.testing.assert_array_equal(mesh(ax), ds.region.where(~is_tie, ds.region_exact).T)
    x, y = lines(ax)[0].T
    assert abs(x - y)[x < 0.99].max() < 1e-3


def test_an_exact_tie_between_two_rules_is_equal_and_not_noise():
    ds = tb.simulate(p_h=AXIS, p_m=AXIS[:6], trials=1000, seed=1)
    codes = mesh(tb.plot.regions(ds, compare=(tb.Rule.parse("hct"), "human")).axes[0])
    assert (codes[:, -1] == Region.NEITHER).all() and (codes == Region.UNRESOLVED).any()


def test_the_limit_of_feasibility_is_a_line_on_the_formulas_edge():
    figure = tb.plot.regions(tb.exact(p_h=AXIS, p_m=AXIS, kappa_hm=[0.3, 0.6]))
    for ax, kappa in zip(figure.axes, (0.3, 0.6), strict=True):
        low, high = np.sort(lines(ax)[-1]).T
        highest = 2 * low * (1 - high) / (low + high - 2 * low * high)
        assert np.median(abs(highest - kappa)) < 2e-4 and len(low) > 100
    assert "Limit of feasibility" in texts(figure)


def test_each_model_is_named_and_gets_its_own_boundaries():
    models = ["opinion-leader", "shared-difficulty"]
    apart = [tb.exact(p_h=AXIS, p_m=AXIS, kappa_hh=0.4, kappa_hm=0.1, model=m) for m in models]
    own = [tb.plot.regions(ds) for ds in apart]
    joined = xr.concat(apart, pd.Index(models, name="model"))
    together = tb.plot.regions(joined)
    for model, alone, ax in zip(models, own, together.axes, strict=True):
        assert model in alone.get_suptitle() and model in ax.get_title()
        np.testing.assert_allclose(lines(ax)[0], lines(alone.axes[0])[0])

    with pytest.raises(tb.InputError, match="model='opinion-leader'"):
        tb.plot.regions(joined, ax=Figure().add_subplot())

    def height(ax):
        x, y = lines(ax)[0].T
        return np.interp(0.8, np.sort(x), y[x.argsort()])

    unnamed = tb.plot.regions(xr.concat(apart, "variant"))
    heights = [height(figure.axes[0]) for figure in own]
    assert abs(heights[0] - heights[1]) > 0.01 and "opinion-leader" not in texts(unnamed)
    np.testing.assert_allclose([height(ax) for ax in unnamed.axes], heights, atol=1e-3)


def test_a_linked_parameter_moves_the_boundaries_with_its_axis():
    p_h = xr.DataArray(AXIS[:-1], dims="p_h")
    ds = tb.exact(p_h=p_h, kappa_hh=p_h - 0.5, p_m=AXIS)
    x, y = lines(tb.plot.regions(ds).axes[0])[0].T
    on_line = tb.exact(points=pd.DataFrame({"p_h": x, "p_m": y, "kappa_hh": x - 0.5}))
    assert abs(on_line.gain).max() < 1e-5
    assert tb.plot.regions(ds, x="kappa_hh", y="p_m").axes[0].get_xlim()[1] < 0.5


def test_points_are_dots():
    draws = np.random.default_rng(1).uniform([0, 0.6, 0.6], [0.2, 0.9, 0.9], (50, 3))
    ds = tb.exact(points=pd.DataFrame(draws, columns=["kappa_hh", "p_h", "p_m"]))
    (ax,) = tb.plot.figure(ds).axes
    dots = np.column_stack([ax.collections[0].get_offsets(), mesh(ax)])
    expected = np.column_stack([ds.p_h, ds.p_m, ds.region])
    np.testing.assert_array_equal(dots, expected[ds.p_h.argsort()])


@pytest.mark.parametrize("name", ["regions", "difference", "curves", "roc", "tradeoff", "figure"])
def test_one_panel_goes_into_a_users_axes(name):
    ds = tb.exact(p_h=AXIS, p_m=AXIS, prevalence=0.3, kappa_hh=[0, 0.1])
    one = (
        ds.sel(kappa_hh=0)
        if name in ("regions", "difference", "figure")
        else ds.isel(kappa_hh=0, p_m=5)
    )
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert getattr(tb.plot, name)(one, ax=right, title="") is figure
    assert right.has_data() and right.get_xlabel() and not left.has_data()
    assert not (right.get_title() or figure.get_suptitle() or figure.legends)
    assert not getattr(tb.plot, name)(one, title="").get_suptitle()
    with pytest.raises(tb.InputError, match=r"ds\.sel\("):
        getattr(tb.plot, name)(ds, ax=left)


def test_the_public_legend_has_the_maps_colours():
    ds = tb.exact(p_h=[0.7, 0.8], p_m=[0.6, 0.75])
    tiles = tb.plot.regions(ds).axes[0].collections[0]
    handle = tb.plot.legend_handles()[0]
    assert ds.region[0, 1] == Region.BOTH and handle.get_label() == "Beats both"
    colour = tuple(tiles.to_rgba(tiles.get_array())[1, 0])
    assert colour == handle.get_facecolor() == to_rgba(tb.plot.REGION_COLOURS["both"])


@pytest.mark.parametrize(("kappas", "size"), [(0.3, (3.3, 3.3)), ([0.1, 0.3, 0.5], (6.4, 4.8))])
def test_nothing_collides_or_is_cut_off(kappas, size):
    with mpl.rc_context({"figure.figsize": size}):
        figure = tb.plot.regions(tb.simulate(p_h=AXIS, p_m=AXIS, kappa_hm=kappas, seed=1))
    figure.draw_without_rendering()
    parts = [*figure.legends, *figure.texts]
    for ax in figure.axes:
        low, high = ax.get_xlim()
        parts += [tick for tick in ax.get_xticklabels() if low <= tick.get_position()[0] <= high]
        assert ax.bbox.width > 1.6 * figure.dpi
    boxes = [part.get_window_extent() for part in parts]
    assert not any(a.padded(3).overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)


def test_a_run_redraws_its_figures_only_if_the_numbers_changed(tmp_path, capsys):
    config = {"trials": 1000, "seed": 1, "grid": {"p_h": AXIS, "p_m": AXIS}}
    tb.run(config, tmp_path / "a.nc")
    png, svg, pdf = (tmp_path / f"a.{suffix}" for suffix in ("png", "svg", "pdf"))
    write(pdf, pdf.read_bytes().replace(b"Matplotlib pdf", b"Some other pdf"))
    with Image.open(png) as image:  # the same figure, as another matplotlib might draw it
        other, notes = io.BytesIO(), PngInfo()
        notes.add_text("Description", image.info["Description"])
        image.reduce(2).save(other, "png", pnginfo=notes)
    write(png, other.getvalue())
    kept = png.read_bytes()
    svg.write_text("my own")
    (tmp_path / "a.nc").unlink()
    tb.run(config, tmp_path / "a.nc")
    assert png.read_bytes() == kept and b"Some other" in pdf.read_bytes()
    assert svg.read_text() == "my own" and "a.svg was kept" in capsys.readouterr().err
    publish(xr.load_dataset(tmp_path / "a.nc"), tmp_path / "a.nc", afresh=True)
    assert png.read_bytes() != kept
    kept = png.read_bytes()
    tb.run(config | {"trials": 50_000}, tmp_path / "a.nc")
    assert png.read_bytes() != kept and b"Some other" not in pdf.read_bytes()


def test_unfinished_cells_are_not_called_infeasible():
    ds = tb.simulate(p_h=AXIS, p_m=AXIS, trials=1000, seed=1).assign_attrs(unfinished=1)
    ds["trials"][6:] = ds["region"][6:] = 0
    figure = tb.plot.regions(ds)
    assert (mesh(figure.axes[0])[:, 6:] == UNFINISHED).all()
    assert "Not finished yet" in texts(figure) and "Infeasible" not in texts(figure)
    assert np.isnan(mesh(tb.plot.difference(ds).axes[0])[:, 6:]).all()


def test_a_figure_shows_in_a_fresh_kernel():
    code = "import tiebreak as tb; tb.plot.curves(tb.exact(p_h=[0.6, 0.7], p_m=0.8))"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    (output,) = nbclient.execute(notebook).cells[0].outputs
    assert "image/png" in output.data


def test_any_axes_panels_and_pair():
    ds = tb.exact(
        p_h=[0.6, 0.7, 0.8],
        p_m=0.7,
        kappa_hh=AXIS - 0.5,
        kappa_hm=[0, 0.1],
        rules=["hct", "majority5"],
    )
    figure = tb.plot.regions(ds, x="kappa_hh", y="p_h", compare=("HHHHH:3", "hct"))
    assert len(figure.axes) == 2 and figure.axes[0].get_ylabel() == "Human accuracy"
    lead = (ds.accuracy.sel(rule="majority5") - ds.accuracy.sel(rule="hct")).sel(kappa_hm=0.1)
    assert ((mesh(figure.axes[1]) == Region.MAJORITY) == (lead > 0)).all()
    cost = tb.plot.difference(ds, ("hct", "majority5"), "cost", x="kappa_hh", y="p_h")
    np.testing.assert_allclose(mesh(cost.axes[0]), (ds.cost[0] - ds.cost[1]).sel(kappa_hm=0))


def test_rules_in_roc_space():
    ds = tb.exact(sens_h=0.7, spec_h=0.8, sens_m=AXIS, spec_m=0.9, rules=["hct", "hierarchy"])
    _, tree, _, _, hierarchy = tb.plot.roc(ds).axes[0].lines
    np.testing.assert_allclose(tree.get_ydata(), ds.tpr.sel(rule="hct"))
    np.testing.assert_allclose(hierarchy.get_xydata(), [[0.04, 0.49]])


def test_a_sweep_too_large_to_show_is_thinned_and_says_so():
    figure = tb.plot.regions(
        tb.exact(p_h=np.linspace(0, 1, 1200), p_m=AXIS, kappa_hh=np.arange(71) / 100), y="p_m"
    )
    assert len(figure.axes) == 36 and "36 of 71 values" in figure.get_suptitle()
    assert mesh(figure.axes[0]).shape == (11, 400)


@pytest.mark.parametrize(
    "settings",
    [
        {"p_h": 0.7, "p_m": 0.8},
        {"p_h": AXIS, "p_m": [0.8]},
        {"p_h": AXIS, "p_m": [0.7, 0.8], "rules": "hct"},
        {"p_h": AXIS, "p_m": AXIS, "rules": ["hierarchy", "human"], "prevalence": 0.1},
        {"p_h": AXIS, "p_m": AXIS, "kappa_hm": 0.2, "model": "shared-difficulty"},
        {"alpha": 2, "beta": 1, "cases": [5, 10]},
        {"alpha": 2, "beta": 1, "cases": [5, 10], "raters": [2, 5]},
    ],
)
def test_every_shape_of_sweep_has_a_figure(settings, tmp_path, cli):
    simulate = tb.simulate_similarity if "alpha" in settings else tb.simulate
    tb.save(simulate(**settings, seed=1), tmp_path / "a.nc")
    assert (
        cli("plot", tmp_path / "a.nc", "-o", tmp_path / "a.svg", "--title", "$5 or $\\6").exit_code
        == 0
    )
    assert "5 or" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--x", "kappa_hh"], "cannot be an axis"),
        (["--type", "roc"], "prevalence"),
        (["--type", "similarity"], "simulate_similarity"),
        (["--type", "roc", "--y", "p_h"], "takes no 'y'"),
        (["--compare", "hct", "majority9"], "not two of the result's rules"),
        (["--measure", "speed"], "not one that this figure can show"),
        (["-o", "figure.nc"], "figure format"),
    ],
)
def test_figures_that_cannot_be_drawn_are_explained(options, message, tmp_path, cli):
    tb.save(tb.exact(p_h=AXIS, p_m=AXIS), tmp_path / "a.nc")
    result = cli("plot", tmp_path / "a.nc", *options)
    assert result.exit_code == 2 and message in result.stderr


def test_parts_of_a_result_can_be_drawn():
    pairs = [("hct", "human"), ("hct", "majority")]
    ds = tb.simulate(p_h=AXIS, p_m=AXIS, compare=pairs, trials=2000, seed=1)
    whole, one, unpaired = (
        mesh(tb.plot.regions(part, compare=pairs[0]).axes[0]) == Region.UNRESOLVED
        for part in (ds, ds.sel(comparison="hct - human"), ds.drop_vars("gain_se"))
    )
    assert (whole == one).all() and whole.sum() < unpaired.sum()
    legend = tb.plot.curves(ds.sel(p_m=0.8), measure="gain").legends[0]
    assert [text.get_text() for text in legend.texts] == ["hct - human", "hct - majority"]


def test_the_tree_is_traced_from_the_polyarchy_to_the_hierarchy():
    rules = ["hct", "polyarchy", "hierarchy"]
    ds = tb.exact(p_h=0.7, auc_m=0.85, kappa_hh=0.2, threshold=np.linspace(0, 1, 21), rules=rules)
    _, tree, _, _, polyarchy, _, hierarchy = tb.plot.figure(ds).axes[0].lines
    ends = [*polyarchy.get_xydata(), *hierarchy.get_xydata()]
    np.testing.assert_allclose(tree.get_xydata()[[0, -1]], ends, atol=1e-8)


@pytest.mark.filterwarnings("error")
def test_a_roles_spend_is_mapped_whatever_its_script(caplog):
    role = {"医生": {"p": 0.9, "price": [1, 2, 4]}}
    ds = tb.exact(p_h=AXIS, p_m=0.8, roles=role, rules=["H+M+医生:2", "hct"])
    figure = tb.plot.difference(ds, measure="spend")
    figure.savefig(io.BytesIO())
    expected = (ds.spend[0] - ds.spend[1]).transpose(..., "p_h")
    np.testing.assert_allclose(mesh(figure.axes[0]), expected)
    assert not caplog.records


def test_boundaries_keep_to_whole_numbers_of_classes():
    ds = tb.exact(p_h=0.7, p_m=AXIS, classes=[2, 5, 20, 100], kappa_hh=0.3, kappa_hm=0.1)
    (ax,) = tb.plot.regions(ds, x="classes", compare=("hct", "machine")).axes
    classes, p_m = lines(ax)[0][np.isin(lines(ax)[0][:, 0], ds.classes)].T
    points = pd.DataFrame({"classes": classes, "p_m": p_m})
    on_line = tb.exact(
        points=points, p_h=0.7, kappa_hh=0.3, kappa_hm=0.1, compare=("hct", "machine")
    )
    assert ax.get_xscale() == "log" and len(points) == 4 and abs(on_line.gain).max() < 1e-4


def test_what_a_run_did_not_store_is_worked_out_for_its_figures(tmp_path):
    config = {"trials": 1000, "seed": 1, "p_h": AXIS, "p_m": AXIS}
    few, whole = tb.run(config, tmp_path, variables=["region"]), tb.simulate(**config)
    assert "cost" not in few
    for options in {}, {"measure": "cost"}, {"compare": ("hct", "human")}:
        ours, expected = (mesh(tb.plot.figure(ds, **options).axes[0]) for ds in (few, whole))
        np.testing.assert_array_equal(ours, expected)


def test_the_usual_pair_gives_way_to_the_first_rules_unless_it_was_asked_for():
    settings = {"p_h": [0.6, 0.7], "p_m": [0.7, 0.8], "rules": ["hierarchy", "hct", "majority"]}
    assert choose_pair(tb.exact(**settings), None) == ("hierarchy", "hct")
    asked = tb.exact(**settings, compare=("hct", "majority"))
    assert choose_pair(asked, None) == ("hct", "majority")


@pytest.mark.parametrize(
    ("thresholds", "humans", "is_roc"),
    [(21, 3, True), (21, 16, True), (21, 17, False), (3, 11, False)],
)
def test_the_threshold_is_traced_while_the_other_axes_make_few_panels(thresholds, humans, is_roc):
    grid = {"threshold": np.linspace(0.1, 0.9, thresholds), "p_h": np.linspace(0.6, 0.9, humans)}
    figure = tb.plot.figure(tb.exact(**grid, auc_m=0.85))
    assert ("ROC space" in figure.get_suptitle()) == is_roc
    assert len(figure.axes) == (humans if is_roc else 1)


def test_a_panel_of_infeasible_cells_leaves_the_others_their_limits():
    ds = tb.exact(p_h=[0.6, 0.65], p_m=0.95, kappa_hm=[0, 0.9])
    assert not ds.feasible.sel(kappa_hm=0.9).any()
    alone = tb.plot.curves(ds.sel(kappa_hm=0), x="p_h").axes[0]
    for ax in tb.plot.curves(ds, x="p_h").axes:
        assert (ax.get_xlim(), ax.get_ylim()) == (alone.get_xlim(), alone.get_ylim())


@pytest.mark.parametrize("axes", [{"x": "site", "y": "p_h"}, {"x": "site", "type": "curves"}, {}])
def test_long_names_and_titles_stay_apart_and_inside_the_figure(axes):
    names = [f"St. Mary's Teaching Hospital of the North, wing {n}" for n in "ABC"]
    ds = xr.concat([tb.exact(p_h=AXIS[:2], p_m=0.8)] * 3, pd.Index(names, name="site"))
    figure = tb.plot.figure(ds, **axes, title="A title of many words " * 7)
    figure.draw_without_rendering()
    titles = [*figure.texts, *(ax.title for ax in figure.axes if ax.get_title())]
    boxes = [title.get_window_extent() for title in titles]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
    assert all(f"wing {n}" in texts(figure).replace("\n", " ") for n in "ABC")
