import io
import logging

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

import tiebreak as tb
from tiebreak.output.fonts import LAST_RESORT
from tiebreak.output.style import finish, fix_layout, literal, panel, rendered, styled


@styled
def bars(names=("a", "b"), *, title=None, ax=None):
    ax = panel(ax, 5, 4)
    for name in map(literal, names):
        ax.barh(name, 1, label=name)
    return finish(ax, title, "Usual")


def test_the_users_settings_win_and_are_left_alone():
    before = dict(mpl.rcParams.copy())
    ours = bars()
    assert tuple(ours.get_size_inches()) == (5, 4) and ours.axes[0].title.get_fontsize() == 9
    assert dict(mpl.rcParams.copy()) == before
    with mpl.rc_context({"font.size": 7, "figure.figsize": (3, 2), "savefig.dpi": 50}):
        theirs, image = bars(), io.BytesIO()
        theirs.savefig(image)
    assert theirs.axes[0].title.get_fontsize() == 7
    assert int.from_bytes(image.getvalue()[16:20]) == 150  # a PNG's width


def test_a_users_axes_get_the_drawing_and_their_figure_nothing():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert bars(ax=right, title="") is figure
    assert len(right.patches) == 2 and right.get_legend() and not right.get_title()
    assert not left.patches and not figure.legends and figure.get_layout_engine() is None
    with pytest.raises(tb.InputError, match="one matplotlib Axes"):
        bars(ax=figure.subplots(2))


def test_a_legend_fits_a_narrow_figure():
    with mpl.rc_context({"figure.figsize": (3.3, 3.3)}):
        figure = bars([f"A rather long name, number {i}" for i in range(4)])
    assert figure.legends[0].get_window_extent().width <= figure.bbox.width


def test_a_name_that_starts_with_an_underscore_is_in_the_legend():
    assert [text.get_text()[-2:] for text in bars(["_a", "bc"]).legends[0].texts] == ["_a", "bc"]


def test_a_fixed_layout_is_drawn_once_for_each_file_and_looks_the_same():
    figure, draws = bars(), []
    figure.canvas.mpl_connect("draw_event", draws.append)
    with mpl.rc_context({"figure.constrained_layout.use": True}):
        fix_layout(figure)
        assert rendered(figure, "png") == rendered(bars(), "png")
    assert len(draws) == 1


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_saving_a_figure_twice_gives_the_same_file(suffix):
    figure = bars()
    assert rendered(figure, suffix) == rendered(figure, suffix)


def test_a_notebook_gets_an_image():
    assert bars()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_names_in_any_script_are_drawn_without_warnings(suffix, caplog):
    names = ["田中", "김민준", "प्रिया", "สมชาย", "محمد", "🙂", "a\tb\x1b", "$\\x$", "\U00013000"]
    with caplog.at_level(logging.WARNING), mpl.rc_context({"axes.titleweight": "bold"}):
        for ax in None, Figure().add_subplot():
            bars(names, title="読影", ax=ax).savefig(io.BytesIO(), format=suffix)
    assert not caplog.records


def test_an_installed_font_is_preferred_to_a_placeholder():
    with mpl.rc_context({"font.family": "STIXGeneral"}):  # which has no Georgian
        families = bars(title="ნინო").axes[0].title.get_fontfamily()
    assert families[0] == "STIXGeneral" and len(families) == 2 and LAST_RESORT not in families
