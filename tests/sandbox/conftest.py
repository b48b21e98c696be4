import pytest

from physim.sandbox import Limits, Sandbox


def opened(limits):
    with Sandbox(limits, allow_unconfined=False) as sandbox:
        if not sandbox.confined:
            pytest.skip("this machine has no Landlock and seccomp")
        yield sandbox


@pytest.fixture(scope="module")
def sandbox():
    yield from opened(Limits())


@pytest.fixture(scope="module")
def hasty_sandbox():
    yield from opened(Limits(seconds=0.3))
