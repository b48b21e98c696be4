import imageio.v2 as imageio
import numpy as np
import pytest

import physim
from physim import PhysimError, write_film


@pytest.fixture(scope="module")
def world():
    return physim.load_world("D0", 1, "")


def pushed(world, **strides):
    return world.run(world.start(0), [physim.hold(40, [1] * world.dials)], **strides)


def test_a_run_films_as_its_frames_do(world, tmp_path):
    run = pushed(world, frame_stride=10)
    films = []
    for number, given in enumerate([(world, run.frames), (world, run), (run,)]):
        write_film(tmp_path / f"{number}.gif", *given)
        films.append(np.array(imageio.mimread(tmp_path / f"{number}.gif")[-1]))
        assert len(imageio.mimread(tmp_path / f"{number}.gif")) == 5
    assert all(np.array_equal(film, films[0]) for film in films)


@pytest.mark.parametrize("name", ["old.mp4", "old.gif"])
def test_what_cannot_be_filmed_is_named_and_the_old_film_is_kept(world, tmp_path, name):
    path, bare, run = tmp_path / name, pushed(world), pushed(world, frame_stride=40)
    path.write_text("old")
    for given, cause in [
        ((world, bare.frames), "frame_stride"),
        ((bare,), "frame_stride"),
        ((world,), "give a run"),
        ((world, run.state.fields), "must be shaped"),
        ((world, run, None, 0), "fps"),
    ]:
        with pytest.raises(PhysimError, match=cause):
            write_film(path, *given)
    assert path.read_text() == "old"
