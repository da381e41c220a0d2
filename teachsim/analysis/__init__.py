"""From trial records to tables and plots. Everything here takes the DataFrame of ``teachsim.load``.

The names in ``__all__`` are the public API. Each is imported on first use, so a table does not load matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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
    "comparison": ["compare_teachers"],
    "error_plot": ["plot_error_mass"],
    "estimates": ["exact_curves", "median_samples"],
    "growth": ["fit_growth"],
    "samples_plot": ["plot_samples"],
    "share_plots": ["plot_exact_at", "plot_exact_by"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
