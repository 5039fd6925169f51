import json

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.designs import fixed_winner
from benchmarks.simulation import draw, simulated_study
from evalsite.cli import main
from stats.exports.ratings import ratings_csv
from stats.methods.planning import detectable_gap
from stats.report import build_report


def plan(*arguments):
    return CliRunner().invoke(main, ["plan", *map(str, arguments)])


@pytest.mark.parametrize("raters", [1, 3])
def test_a_round_of_the_planned_size_shows_the_gap_four_times_in_five(raters):
    size = json.loads(plan("--gap", 0.08, "--raters-per-prompt", raters, "--json").output)
    rng, places = np.random.default_rng(0), np.full(size["prompts"], raters)
    rounds = (draw(rng, [0.84, 0.76], places, tastes=False) for _ in range(600))
    assert 0.75 < np.mean([fixed_winner(each, len(places)) == 0 for each in rounds]) < 0.85
    assert size["rater_hours"] == pytest.approx(size["prompts"] * raters * 8 * 4 / 3600)
    assert detectable_gap(len(places), 2, raters) == pytest.approx(0.08, abs=0.001)


def test_a_pilot_sets_the_variance(tmp_path):
    pilot = simulated_study([0.5, 0.5], 50, criteria=2)
    (path := tmp_path / "pilot.csv").write_bytes(b"".join(ratings_csv(pilot)))
    prompts = int(np.ceil(build_report(pilot).headline.prompt_variance * (2.801585 / 0.1) ** 2))
    said = plan("--gap", 0.1, "--pilot", path).output
    assert f"{prompts} prompts, {prompts * 12:,} ratings" in said and "pilot's variance" in said


def test_a_pilot_of_ranks_can_say_which_way_they_run(tmp_path):
    rows = (f"{n // 2},{'AB'[n % 2]},{1 + n % 3}\n" for n in range(20))
    (path := tmp_path / "pilot.csv").write_text(f"prompt,bot,rank\n{''.join(rows)}")
    assert "--labels high-to-low" in plan("--gap", 0.5, "--pilot", path).output
    assert "prompts" in plan("--gap", 0.5, "--pilot", path, "--labels", "high-to-low").stdout


@pytest.mark.parametrize("gap", [8, 0, -0.1, "nan"])
def test_a_gap_that_is_no_share_is_refused(gap):
    result = plan("--gap", gap)
    assert result.exit_code == 1 and "such as 0.08" in result.output
