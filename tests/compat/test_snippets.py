"""The code blocks of release 0.1's docs still run, as they were written."""

import pytest

from tests.compat.release import RELEASE
from tests.docs import test_snippets as docs


def script_of(page):
    return [block for block in docs.blocks(page) if block[1] or block[0] in ("python", "bash")]


# A page whose code is still that of today's docs is run by their test, and not twice,
# but for the Python API.
TODAY = [script_of(page) for page in docs.PAGES]
PAGES = sorted((RELEASE / "docs").glob("*.md"))
RUN_HERE = [page for page in PAGES if page.stem == "api" or script_of(page) not in [[], *TODAY]]


@pytest.mark.parametrize("page", RUN_HERE, ids=lambda page: page.stem)
@pytest.mark.slow_except("README", "api", "presets", "boundary")
def test_snippets_run(page, tmp_path):
    docs.test_snippets_run(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_that_cannot_run_here_exist(page):
    docs.test_commands_that_cannot_run_here_exist(page)
