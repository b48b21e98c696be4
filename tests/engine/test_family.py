from physim.families.bulk import Bulk
from tests.engine.support import world_and_start


def test_a_family_may_give_its_rejection_reason_under_the_name_of_release_0_1():
    class Choosy(Bulk):
        def ailment(self, world, start):
            return super().ailment(world, start) or "too dull"

    world, start = world_and_start("D0")
    assert Choosy().rejection_reason(world, start) == "too dull"
    flat = type(start)(**{**vars(start), "fields": 0 * start.fields})
    assert "neither branch" in Choosy().rejection_reason(world, flat)
