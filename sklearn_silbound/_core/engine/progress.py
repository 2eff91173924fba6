"""Progress bars, for calls with ``verbose=True``."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any


def progress(steps: Iterable[Any], verbose: bool, name: str = "Silhouette") -> Any:
    """Iterate over steps of about equal length, under a bar if `verbose`."""
    return _bar(name, iterable=steps) if verbose else steps


@contextmanager
def progress_bar(name: str, verbose: bool) -> Iterator[Callable[[str], None]]:
    """Yield a function that counts a step of open-ended work, and shows a text if `verbose`."""
    if not verbose:
        yield lambda text: None
        return
    with _bar(name) as bar:

        def show(text: str) -> None:
            bar.set_postfix_str(text, refresh=False)
            bar.update()

        yield show


def _bar(name: str, **settings: Any) -> Any:
    from tqdm import tqdm  # Only here, so that quiet calls do not pay for the import.

    class Bar(tqdm):
        monitor_interval = 0  # The monitor is a thread that would outlive the call.

    return Bar(desc=name, unit="step", smoothing=0, **settings)
