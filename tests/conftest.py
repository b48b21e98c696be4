import os
import tempfile

import pytest

pytest_plugins = ["tests.site.fixtures"]

# A salt in the developer's shell would change every world that a command draws.
os.environ.pop("PHYSIM_SALT", None)
# The salts and transcripts of tests must not join the developer's own.
_DATA = tempfile.TemporaryDirectory(prefix="physim-test-data-")
os.environ["PHYSIM_DATA"] = _DATA.name


def pytest_unconfigure():
    _DATA.cleanup()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        quick = item.get_closest_marker("slow_except")
        # Building the whole site takes minutes.
        if "site_folder" in item.fixturenames or (quick and item.callspec.id not in quick.args):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("PHYSIM_NO_SKIPS"):
        report.outcome = "failed"
    return report
