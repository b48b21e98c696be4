from urllib.parse import urljoin

import pytest

from tests.live.harness import Widget, bare_engine
from tests.site.fixtures import IDLE_WIDGET


@pytest.fixture
def engine(open_page, tmp_path):
    with bare_engine(open_page, tmp_path) as engine:
        yield engine


@pytest.fixture
def arrive(open_page, site_url):
    """Like `visit`, for a path or a whole address. Figures, which cost seconds, stay undrawn."""

    def arrive_(address, **options):
        page = open_page(site_url + "404.html", **options)
        page.route("**/widgets/*plot.js", lambda route: route.fulfill(**IDLE_WIDGET))
        page.goto(urljoin(site_url, address))
        return page

    return arrive_


@pytest.fixture
def still(arrive):
    """still(path) is the page's widget, paused at tick 0 as reduced motion leaves it."""
    return lambda path, **options: Widget(arrive(path, reduced_motion="reduce", **options))
