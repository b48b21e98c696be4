import pytest

from physim import PhysimError
from physim.families.bulk import Bulk


def test_a_family_that_defines_ailment_is_told_the_new_name():
    with pytest.raises(PhysimError, match=r"Choosy\.ailment: rename .* rejection_reason"):

        class Choosy(Bulk):
            def ailment(self, world, start):
                return "too dull"
