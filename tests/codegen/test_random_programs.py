import os

import numpy as np
import pytest

from tests.codegen import random_stages, run_stage

SEEDS = range(int(os.environ.get("MICROEAR_RANDOM_PROGRAMS", 6)))


@pytest.mark.parametrize("back_end", run_stage.BACK_ENDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_means_what_cpython_says(seed, back_end, tmp_path):
    subject = random_stages.load(random_stages.Writer(seed).source(methods=8), tmp_path)
    random = np.random.default_rng(seed)
    shape = (30, random_stages.INPUTS)
    edges = random.choice([0, 1, 32767, 32768, 32769, 65535], shape)
    rows = np.where(random.random(shape) < 0.3, edges, random.integers(0, 65536, shape))
    expected = run_stage.reference(subject(), rows, tmp_path)
    assert len(set(expected)) > 20
    assert back_end(subject(), rows, tmp_path) == expected
