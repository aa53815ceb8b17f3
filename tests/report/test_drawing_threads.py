"""Reports and plots from several threads at once."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import gpu_clustereval as ce


def test_threads_leave_the_settings_alone_and_draw_the_same(tmp_path):
    # matplotlib's own font lacks the second label, which it warns of unless the report's filter is in place.
    result = ce.evaluate(np.arange(12)[:, None], ["north"] * 6 + ["\u5357"] * 6)

    def page(number):
        result.save_report(tmp_path / f"{number}.html")
        return (tmp_path / f"{number}.html").read_bytes()

    def font_size(_):
        return ce.plot_silhouettes(result, Figure().subplots()).title.get_fontsize()

    alone = page(0)
    with matplotlib.rc_context({"font.size": 17}), ThreadPoolExecutor(6) as pool:
        settings, filters = matplotlib.rcParams.copy(), list(warnings.filters)
        pages, sizes = pool.map(page, range(4)), pool.map(font_size, range(4))
        assert (set(pages), set(sizes)) == ({alone}, {17})
        assert (matplotlib.rcParams.copy(), warnings.filters) == (settings, filters)
