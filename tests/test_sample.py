"""`sample`: thinning, going on, diagnostics, files and the command."""

import warnings

import arviz
import jax
import numpy as np
import pytest

import jax_umda as ju

from .command import invoke, printed, record, refusal

pytestmark = pytest.mark.filterwarnings("ignore::jax_umda.SamplingWarning")

KEY = jax.random.key(1)
MODEL = ju.EBT(ju.landscapes.wright(), 4)


def test_thinning_and_warm_up_pick_from_the_full_run():
    full = ju.sample(MODEL, KEY, draws=5050, warmup=0)
    thinned = ju.sample(MODEL, KEY, draws=50, thin=100, warmup=50)
    np.testing.assert_array_equal(thinned.genomes, full.genomes[:, 149::100])
    brief = ju.sample(MODEL, KEY, draws=50, thin=100, warmup=50, summaries_only=True)
    assert brief.genomes is None
    np.testing.assert_array_equal(brief.frequencies, thinned.genomes.mean(2))
    logs = np.log(MODEL.landscape(thinned.genomes)).mean(2)
    np.testing.assert_allclose(brief.mean_log_fitness, logs, rtol=1e-6)


def test_a_chain_is_the_same_among_any_others_and_in_simulate(x64):
    many = ju.sample(MODEL, KEY, draws=3, chains=1500, warmup=40)
    np.testing.assert_array_equal(
        ju.sample(MODEL, KEY, draws=3, warmup=40).genomes, many.genomes[:4]
    )
    state = MODEL.init(many.genomes[:4, 0])
    sampled, run = (
        ju.sample(MODEL, KEY, draws=9, start=state),
        ju.simulate(MODEL, state, 9, key=KEY),
    )
    np.testing.assert_array_equal(sampled.frequencies, run.p[:, 1:])


@pytest.mark.parametrize(
    "model",
    [
        MODEL,
        ju.EBT(
            ju.LogFitness(lambda g: -g @ g, 2),
            3,
            breeder=ju.DirichletProcess(lambda key: jax.random.normal(key, (2,))),
        ),
    ],
)
def test_saved_chains_go_on_exactly(model, tmp_path):
    whole = ju.sample(model, KEY, draws=100, warmup=7)
    ju.sample(model, KEY, draws=37, warmup=7).save(tmp_path / "first.nc")
    first = ju.load_samples(tmp_path / "first.nc")
    rest = ju.sample(model, first.key, draws=63, start=first.state)
    np.testing.assert_array_equal(np.hstack([first.genomes, rest.genomes]), whole.genomes)
    assert first.summaries.keys() == whole.summaries.keys()


def test_the_smallest_loops_compile():
    model = ju.EBT(ju.Table([1, 3]), 1)
    alone, two = (ju.sample(model, KEY, draws=50, chains=chains) for chains in (1, 2))
    np.testing.assert_array_equal(alone.genomes[0], two.genomes[0])
    alone, two = (ju.simulate(model, [[0.0]] * runs, 99, every=9, key=KEY).p for runs in (1, 2))
    np.testing.assert_array_equal(alone[0], two[0])


@pytest.mark.parametrize("n", [9, 37])
def test_tables_of_bytes_give_a_pairwise_fitness(n, x64):
    land = ju.Boltzmann(ju.landscapes.spin_glass(n), -0.3)
    drawn = ju.sample(ju.EBT(land, 3), KEY, draws=20)
    np.testing.assert_allclose(
        drawn.mean_log_fitness, land.log_fitness(drawn.genomes).mean(2), 1e-12
    )


def test_diagnostics_are_those_of_arviz(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error", ju.SamplingWarning)
        drawn = ju.sample(MODEL, KEY, draws=500, thin=400)
    drawn.save(tmp_path / "draws.nc")
    for opened in (drawn.to_arviz(), arviz.from_netcdf(tmp_path / "draws.nc")):
        for name in drawn.summaries:
            np.testing.assert_allclose(
                drawn.rhat[name], arviz.rhat(opened, var_names=name)[name], 1e-2
            )
            np.testing.assert_allclose(drawn.ess[name], arviz.ess(opened, var_names=name)[name])
    means = arviz.summary(drawn.to_arviz(), kind="stats")["mean"].astype(float)
    np.testing.assert_allclose(
        means.filter(like="genomes"), drawn.genomes.mean((0, 1)).ravel(), atol=0.06
    )
    assert ju.sample(MODEL, KEY, draws=500, thin=400, chains=1).rhat["frequencies"].max() < 1.05


def test_chains_that_disagree_or_never_move_are_flagged():
    peaks = np.array([[[1, 1, 0, 0]] * 30, [[0, 0, 1, 1]] * 30])
    with pytest.warns(ju.SamplingWarning, match="The chains disagree"):
        ju.sample(ju.EBT(MODEL.landscape, 30), KEY, draws=300, start=peaks, warmup=0)
    frozen = ju.EBT(MODEL.landscape, 30, breeder=ju.Urn(1e-12))
    with pytest.warns(ju.SamplingWarning, match="4 of 4 chains never moved"):
        drawn = ju.sample(frozen, KEY, draws=300, start=peaks[0])
    assert drawn.stuck.tolist() == [0, 1, 2, 3]
    assert all(np.max(size) <= 4 for size in drawn.ess.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 0}, "draws is 0"),
        ({"thin": 2**31}, "The number of steps"),
        ({"chains": 10**6, "draws": 10**6}, "keep summaries only"),
        ({"chains": 3, "start": np.zeros((2, 4, 4), int)}, "start has 2"),
        ({"start": np.zeros((3, 4), int)}, "a genome for each member"),
        ({"model": ju.Wright(MODEL.landscape)}, "needs EBT or WrightFisher"),
        ({"key": 0}, "pass jax.random.key"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(ju.InputError, match=message):
        ju.sample(**{"model": MODEL, "key": KEY, "draws": 10} | options)


def test_the_command(tmp_path):
    line, first, rest = "sample wright --population 4", tmp_path / "a.nc", tmp_path / "b.nc"
    assert "effective draws" in printed(
        f"{line} --draws 20 --seed 1 --out {first} --plot {tmp_path}/a.png"
    )
    assert (tmp_path / "a.png").stat().st_size > 10_000
    summary = record(f"{line} --draws 30 --resume {first} --out {rest}")
    whole = ju.sample(MODEL, KEY, draws=50, thin=4)
    np.testing.assert_array_equal(ju.load_samples(rest).genomes, whole.genomes[:, 20:])
    np.testing.assert_allclose(summary["frequencies"], whole.frequencies[:, 20:].mean((0, 1)))
    for other in (f"{line} --prior 5", f"{line} --wright-fisher", "sample onemax:4 --population 4"):
        assert "another model" in refusal(f"{other} --resume {first}")
    assert "never moved" in invoke(f"{line} --prior 1e-12").stderr
    assert "--children 5" in refusal(f"{line} --children 5")
    assert "--prior -1" in refusal(f"{line} --prior -1")
    assert "would replace" in refusal(f"{line} --resume {first} --out {first}")
    first.write_bytes(first.read_bytes()[:999])
    assert "is damaged" in refusal(f"{line} --resume {first}")
