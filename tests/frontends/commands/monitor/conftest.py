import pytest
from support.wanderer import calibrate, reward_of, walk


@pytest.fixture(scope="session")
def calibrated(tmp_path_factory):
    """On six minutes at 50 Hz, with rewards."""
    steps = walk(18_000, seed=0, episode_steps=200)
    return calibrate(tmp_path_factory.mktemp("robot"), steps.assign(reward=reward_of(steps)))
