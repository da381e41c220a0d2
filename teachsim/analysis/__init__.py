"""From trial records to tables and plots. Everything here takes the DataFrame of ``teachsim.load``.

The names in ``__all__`` are the public API. Each is imported on first use, so a table does not load matplotlib.
"""

from typing import TYPE_CHECKING

from teachsim.lazy import lazy_exports

if TYPE_CHECKING:
    from teachsim.analysis.comparison import compare_teachers as compare_teachers
    from teachsim.analysis.error_plot import plot_error_mass as plot_error_mass
    from teachsim.analysis.estimates import exact_curves as exact_curves
    from teachsim.analysis.estimates import median_samples as median_samples
    from teachsim.analysis.growth import fit_growth as fit_growth
    from teachsim.analysis.samples_plot import plot_samples as plot_samples
    from teachsim.analysis.share_plots import plot_exact_at as plot_exact_at
    from teachsim.analysis.share_plots import plot_exact_by as plot_exact_by

_PUBLIC = {
    "analysis.comparison": ["compare_teachers"],
    "analysis.error_plot": ["plot_error_mass"],
    "analysis.estimates": ["exact_curves", "median_samples"],
    "analysis.growth": ["fit_growth"],
    "analysis.samples_plot": ["plot_samples"],
    "analysis.share_plots": ["plot_exact_at", "plot_exact_by"],
}

if not TYPE_CHECKING:
    __all__, __getattr__, __dir__ = lazy_exports(globals(), _PUBLIC)
