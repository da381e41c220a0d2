"""One self-contained HTML page about a store. This file works out the figures, and report.html lays them out."""

import base64
import io
import itertools
import json
import math
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import teachsim
from teachsim.analysis.axes import Axis, find_axis
from teachsim.analysis.comparison import Comparison, compare, holm
from teachsim.analysis.counts import censoring_note
from teachsim.analysis.estimates import median_samples
from teachsim.analysis.families import find_families
from teachsim.analysis.growth import fit_growth
from teachsim.analysis.pages import Plot, plan_plots
from teachsim.analysis.summary import ENDINGS, Cell, Summary, all_cut_short, schedule_warning, summarise
from teachsim.analysis.table import COMPARISON_HEADER, ROUNDED, comparison_texts
from teachsim.core.exceptions import InputError
from teachsim.sweeps.option_columns import is_number
from teachsim.sweeps.study import Study

Summaries = Mapping[Cell, Summary]
Rows = list[tuple[object, ...]]
MOST_PANELS = 36
_MOST_MESSAGES = 200
_MOST_VALUES = 6
"""Up to this many values of an option, all pairs are tested. With more, only neighbouring values are."""
Pairs = dict[tuple[str, ...], tuple[Summary, Summary]]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("teachsim.analysis", ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["spelled"] = lambda value: f"{value:,}" if isinstance(value, int) else str(value)


def render_report(frame: pd.DataFrame, sweeps: Sequence[Mapping[str, Any]], folder: str, x: str | None = None) -> str:
    """Make the page of a store, from its trials, the result of ``Store.sweeps``, and the name of its folder.

    With the option ``x``, the plots and the fits are against it, and its values are tested against each other.
    """
    summaries = summarise(frame)
    axis = None if x is None else find_axis(summaries, x)
    has_sizes = find_families(frame) if axis is None else any(map(is_number, axis.values))
    endings = [ending for ending in ENDINGS if any(summary.endings[ending] for summary in summaries.values())]
    medians = median_samples(frame)[[*Cell._fields, "text", "exact", "trials", "schedule"]]
    return _TEMPLATES.get_template("report.html").render(
        name=Path(folder).resolve().name,
        overview=_overview(frame, summaries),
        any_left_out=any(summary.left_out for summary in summaries.values()),
        censoring=censoring_note(all_cut_short(summaries.values())),
        axis=axis and axis.name,
        schedule_warning=schedule_warning(summaries),
        plots=plan_plots(frame, x),
        drawings=_drawings,
        most_panels=MOST_PANELS,
        rounded=ROUNDED,
        medians=list(medians.itertuples(index=False)),
        endings=endings,
        outcomes=_outcomes(summaries, endings),
        tests=_tests(_pairs_of_teachers(summaries)),
        value_tests=_tests(_pairs_of_values(axis, summaries), "group") if axis else [],
        test_header=list(COMPARISON_HEADER),
        most_values=_MOST_VALUES,
        growth=_growth(frame, x) if has_sizes else [],
        failures=_failures(frame),
        most_failures=_MOST_MESSAGES,
        sweeps=[_reproduction(sweep, folder) for sweep in sweeps],
        other_seeds=_seeds(_other_seeds(frame, [sweep["study"] for sweep in sweeps])),
        arguments=shlex.join([folder] if x is None else [folder, "--x", x]),
        versions=_versions(frame),
        version=teachsim.__version__,
    )


def _overview(frame: pd.DataFrame, summaries: Summaries) -> str:
    sizes = ", ".join(f"{kind}s: {frame[kind].nunique():,}" for kind in (*Cell._fields, "seed"))
    endings = sum((summary.endings for summary in summaries.values()), Counter[str]())
    tally = ", ".join(f"{count:,} {ending}" for ending, count in endings.most_common())
    return f"Trials: {len(frame):,} ({tally}); {sizes}."


def _drawings(plot: Plot) -> Iterator[str]:
    """Each figure of a plot, as SVG in base 64."""
    for _, figure in plot._replace(panels=plot.panels[:MOST_PANELS]).pages():
        figure.savefig(drawing := io.BytesIO(), format="svg", bbox_inches="tight", metadata={"Date": None})
        yield base64.b64encode(drawing.getvalue()).decode()


def _outcomes(summaries: Summaries, endings: Sequence[str]) -> Rows:
    return [
        (*cell, _seeds(s.trials["seed"]), s.budget, s.trials["stop"].iloc[0], *(s.endings[name] for name in endings))
        for cell, s in summaries.items()
    ]


def _pairs_of_teachers(summaries: Summaries) -> Pairs:
    settings: dict[tuple[str, str], dict[str, Summary]] = {}
    for cell, summary in summaries.items():
        settings.setdefault((cell.task, cell.learner), {})[cell.teacher] = summary
    return {
        (*setting, first, second): (teachers[first], teachers[second])
        for setting, teachers in settings.items()
        for first, second in itertools.combinations(teachers, 2)
    }


def _pairs_of_values(axis: Axis, summaries: Summaries) -> Pairs:
    return {
        (*shared, axis.label(first), axis.label(second)): (summaries[cells[first]], summaries[cells[second]])
        for shared, cells in axis.series.items()
        for first, second in (
            itertools.pairwise(cells) if len(cells) > _MOST_VALUES else itertools.combinations(cells, 2)
        )
    }


def _tests(pairs: Pairs, noun: str = "teacher") -> Rows:
    tests = {names: _test(*pair, noun) for names, pair in pairs.items()}
    adjusted = holm([test.p_value for test in tests.values()])
    return [(*names, *comparison_texts(test, p)) for (names, test), p in zip(tests.items(), adjusted, strict=True)]


def _test(first: Summary, second: Summary, noun: str) -> Comparison:
    try:
        return compare(first, second, noun)
    except InputError as refusal:
        return Comparison(math.nan, math.nan, math.nan, "refused", str(refusal), math.nan)


def _growth(frame: pd.DataFrame, x: str | None) -> Rows:
    return [
        (
            fit.family,
            fit.learner,
            fit.teacher,
            f"{fit.size} = {fit.sizes[0]:g} to {fit.sizes[-1]:g}" if fit.sizes else "",
            fit.verdict,
            _interval(fit.degree, fit.degree_low, fit.degree_high),
            _interval(fit.base, fit.base_low, fit.base_high),
            fit.note,
        )
        for fit in fit_growth(frame, x=x).itertuples()
    ]


def _failures(frame: pd.DataFrame) -> Rows:
    failed = frame[frame["outcome"] == "error"].fillna({"failure": "raised", "message": ""})
    groups = failed.groupby([*Cell._fields, "failure", "message"], sort=False)["seed"]
    return [(*key[:-1], _seeds(seeds), key[-1]) for key, seeds in groups]


def _reproduction(sweep: Mapping[str, Any], folder: str) -> tuple[str, list[str]]:
    """A sentence on how a sweep was started, and the listings that start it again."""
    started, keys, command = f"Started {sweep['started']}", sweep["study"].items(), sweep["command"]
    if not keys:  # an experiment chooses its own cells and seeds
        return f"{started} with this command:", [command or "(not recorded)"]
    if command is None:
        arguments = "".join(f"    {key}={value!r},\n" for key, value in keys)
        return f"{started} from Python:", [f"import teachsim\n\nteachsim.sweep(\n    {folder!r},\n{arguments})"]
    sweep_file = "\n".join(f"{key} = {_as_toml(value)}" for key, value in keys)
    return f"{started} with this sweep file and command:", [sweep_file, command]


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_as_toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def _other_seeds(frame: pd.DataFrame, studies: Sequence[Mapping[str, Any]]) -> list[int]:
    """Find stored seeds that no listed sweep names. They stay when a later sweep takes over an earlier one's cells."""
    if not all(studies):
        return []
    covered = [Study.from_keys(study).seeds for study in studies]
    lookups = [seeds if isinstance(seeds, range) else set(seeds) for seeds in covered]
    return [seed for seed in frame["seed"].unique().tolist() if not any(seed in seeds for seeds in lookups)]


def _versions(frame: pd.DataFrame) -> Rows:
    used = Counter(", ".join(f"{name} {number}" for name, number in versions.items()) for versions in frame["versions"])
    return [(trials, versions) for versions, trials in used.items()]


def _seeds(seeds: Iterable[int]) -> str:
    """Write seeds as ranges, such as ``0..19, 25``."""
    places = enumerate(sorted(map(int, seeds)))
    runs = [[seed for _, seed in run] for _, run in itertools.groupby(places, lambda pair: pair[1] - pair[0])]
    texts = [f"{run[0]}..{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(texts if len(texts) <= 20 else [*texts[:20], "..."])


def _interval(value: float, low: float, high: float) -> str:
    return "" if math.isnan(value) else f"{value:.3g} ({low:.3g} to {high:.3g})"
