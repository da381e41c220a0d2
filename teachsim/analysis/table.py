"""The samples until exact, and the tests between groups, as tables in plain text."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd
from tabulate import SEPARATING_LINE, tabulate

from teachsim.analysis.comparison import Comparison
from teachsim.analysis.counts import censoring_note
from teachsim.analysis.sizes import References, Sizes, find_reference, find_sizes
from teachsim.analysis.summary import LOWER, UPPER, Cell, Summary, all_cut_short, summarise

Rows = list[list[str]]
COMPARISON_HEADER = ("first wins", "ties", "z", "p", "adjusted p", "method", "note")
ROUNDED = "≤ N: proved exact at N, but perhaps exact since just after the check before. Its range allows for that."


def cut_short_note(cut_short: Mapping[str, int]) -> str:
    return f"Some trials are {censoring_note(cut_short)}. > N may also mean that the last of them was cut short at N."


def samples_table(
    frame: pd.DataFrame,
    *,
    refused: Mapping[Cell, str] | None = None,
    references: References | None = None,
    width: int = 160,
) -> str:
    """A column for each teacher if there are several tasks and that fits the width; otherwise a line for each cell.

    ``refused`` gives the reason for each cell that could not be run.
    """
    summaries, refused = summarise(frame), refused or {}
    entries = {cell: _entry(summary) for cell, summary in summaries.items()} | dict.fromkeys(refused, "refused")
    sizes = find_sizes(frame, (cell.task for cell in refused))
    tasks, learners = _unique(cell.task for cell in entries), _unique(cell.learner for cell in entries)
    tasks = sorted(tasks, key=sizes.of_task.__getitem__) if sizes else tasks
    order = {task: place for place, task in enumerate(tasks)}
    cells = sorted(entries, key=lambda cell: (learners.index(cell.learner), order[cell.task]))
    entries = {cell: entries[cell] for cell in cells}

    lines = _by_teacher(entries, summaries, sizes, references)
    if len(tasks) == 1 or len(lines[1]) > width:
        lines = _by_cell(entries, summaries)
    shared = [sizes.family] if sizes else tasks if len(tasks) == 1 else []
    shared += learners if len(learners) == 1 else []
    title = "Samples until exact, median (quartiles)" + (f": {', '.join(shared)}" if shared else "")
    notes = [
        textwrap.fill(note, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
        for note in _notes(summaries, refused)
    ]
    return "\n".join([title, "", *lines, *([""] if notes else []), *notes])


def _by_teacher(
    entries: Mapping[Cell, str], summaries: Mapping[Cell, Summary], sizes: Sizes | None, references: References | None
) -> list[str]:
    teachers, learners = _unique(cell.teacher for cell in entries), _unique(cell.learner for cell in entries)
    rows = [["learner", sizes.name if sizes else "task", *teachers]]
    for learner in learners:
        tasks = _unique(cell.task for cell in entries if cell.learner == learner)
        for task in tasks:
            label = f"{sizes.of_task[task]:.12g}" if sizes else task
            rows.append([learner, label, *(entries.get(Cell(task, learner, teacher), "") for teacher in teachers)])
        known = [find_reference(references, sizes, learner, teacher) for teacher in teachers]
        if any(known):
            rows.append([learner, "growth", *(reference.text if reference else "" for reference in known)])
        counts = [
            [len(summary.trials) for cell, summary in summaries.items() if cell[1:] == (learner, teacher)]
            for teacher in teachers
        ]
        rows.append([learner, "trials", *map(_span, counts)])
    return aligned(rows, 2) if len(learners) > 1 else aligned([row[1:] for row in rows], 1)


def _by_cell(entries: Mapping[Cell, str], summaries: Mapping[Cell, Summary]) -> list[str]:
    shown = [name for name in ("learner", "task") if len({getattr(cell, name) for cell in entries}) > 1]
    shown.append("teacher")
    rows = [[*shown, "trials", "samples"]]
    for cell, entry in entries.items():
        trials = len(summaries[cell].trials) if cell in summaries else 0
        rows.append([*(getattr(cell, name) for name in shown), f"{trials:,}", entry])
    return aligned(rows, len(shown))


def aligned(rows: Rows, names: int) -> list[str]:
    """Lay out a header and its rows as lines. The first ``names`` columns go to the left, and the rest to the right."""
    header, *body = rows
    sides = ["left"] * names + ["right"] * (len(header) - names)
    # As a header, each title would widen its column. As a row, it brings a rule above and below, which we drop.
    table = tabulate([header, SEPARATING_LINE, *body], colalign=sides, disable_numparse=True)
    return table.split("\n")[1:-1]


def _entry(summary: Summary) -> str:
    """Write a table entry, such as ``319 (150 to 420)``, ``> 1,000 [2 exact, 3 budget]`` or ``unrealizable``."""
    curve, outcomes = summary.curve, _outcomes(summary)
    tally = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    if not outcomes["exact"] and not outcomes["budget"] and not summary.cut_short:
        entry = tally if len(outcomes) > 1 else next(iter(outcomes))
    else:
        lower, upper = curve.spell(summary.earliest.quantile(LOWER), LOWER), curve.spell(curve.quantile(UPPER), UPPER)
        entry = summary.median_text() + (f" ({lower} to {upper})" if lower != upper else "")
        entry += f" [{tally}]" if len(outcomes) > 1 or summary.cut_short else ""
    certificates = [len(examples) for examples in summary.trials["certificate"] if isinstance(examples, list)]
    return f"{entry}, by {_span(certificates)} examples" if certificates else entry


def _outcomes(summary: Summary) -> Counter[str]:
    """Count the outcomes, with time-outs apart. They are recorded as errors, but no piece failed in them."""
    return Counter("error" if ending in ("raised", "crashed") else ending for ending in summary.endings.elements())


def _notes(summaries: Mapping[Cell, Summary], refused: Mapping[Cell, str]) -> list[str]:
    seen = {outcome for summary in summaries.values() for outcome in _outcomes(summary) - summary.cut_short}
    cut_short = all_cut_short(summaries.values())
    meanings = {
        "budget": "> N: not exact when the budget of N samples ran out.",
        "unrealizable": "unrealizable: no hypothesis of the learner fits the examples in the record's certificate.",
        "stalled": "stalled: no more progress was possible. Such a trial counts as never exact.",
        "undecided": "undecided: no error was found, and no proof. Such a trial is left out of the median.",
        "timeout": f"timeout: stopped at the time limit. {'One that kept no count' if cut_short else 'Such a trial'} "
        "is left out of the median.",
        "interrupted": "interrupted: stopped by Ctrl-C. One that kept no count is left out of the median.",
        "error": "error: a piece failed. Such a trial is left out of the median.",
    }
    notes = [meaning for outcome, meaning in meanings.items() if outcome in seen]
    notes += [cut_short_note(cut_short)] if cut_short else []
    notes += [ROUNDED] if any(summary.is_rounded for summary in summaries.values()) else []
    notes += _unique(
        f"{cell.learner} with {cell.teacher} was checked {summary.checks}."
        for cell, summary in summaries.items()
        if summary.is_rounded
    )
    reasons: dict[tuple[str, str], list[str]] = {}
    for cell, reason in refused.items():
        reasons.setdefault((cell.learner, cell.teacher), []).append(reason)
    for first, *others in reasons.values():
        notes.append(f"refused: {first}" + (f" (also refused on {len(others)} more)" if others else ""))
    return _unique(notes)


def comparison_texts(test: Comparison, adjusted: float) -> tuple[str, ...]:
    """The entries under ``COMPARISON_HEADER``."""
    shares = (_number(share, ".0%") for share in (test.first_wins, test.ties))
    p_values = ("< 1e-300" if p < 1e-300 else _number(p, ".2g") for p in (test.p_value, adjusted))
    return *shares, _number(test.statistic, ".2f"), *p_values, test.method, test.note


def comparison_table(tests: pd.DataFrame, width: int = 120) -> str:
    """The result of ``compare_groups``. What all rows share is in the title, and their notes are numbered below."""
    names = [name for name in ("first", "second", *Cell._fields) if tests[name].notna().any()]
    shared = [name for name in names if tests[name].nunique(dropna=False) == 1]
    shown = [name for name in names if name not in shared]
    notes = _unique(note for note in tests["note"] if note)
    rows = [[*shown, *COMPARISON_HEADER]]
    for test in tests.fillna(dict.fromkeys(names, "")).to_dict("records"):
        *texts, note = comparison_texts(Comparison(*(test[name] for name in Comparison._fields)), test["p_adjusted"])
        rows.append([*(test[name] for name in shown), *texts, f"[{notes.index(note) + 1}]" if note else ""])
    explained = [
        "Two-sided log-rank tests of the samples until exact. First wins: the share of pairs of trials in which the "
        "first needs fewer samples, where a tie counts half. Adjusted p has Holm's correction for these rows.",
        *(f"[{number}] {note}" for number, note in enumerate(notes, 1)),
    ]
    title = [f"{name + ':':8} {tests[name].iloc[0]}" for name in shared]
    lines = aligned(rows if notes else [row[:-1] for row in rows], len(shown))
    return "\n".join([*title, "", *lines, "", *(textwrap.fill(text, width) for text in explained)]).lstrip("\n")


def _number(value: float, form: str) -> str:
    return "" if math.isnan(value) else format(value, form)


def _span(counts: list[int]) -> str:
    low, high = min(counts, default=0), max(counts, default=0)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _unique(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
