import json
import pickle

import ioh
import jax
import numpy as np
import pytest

import jax_umda as ju

from .reference import assert_mean

KEY = jax.random.key(0)


def test_a_nan_is_never_selected_or_best_and_is_counted():
    search = ju.Search.begin(ju.UMDA(4, 4, mutation=0), KEY).tell(np.eye(4), [1, np.nan, 3, 2])
    assert search.p.tolist() == [0, 0, 0.5, 0.5]
    assert (search.best.tolist(), search.best_fitness, search.nan_count) == ([0, 0, 1, 0], 3, 1)


def test_a_generation_of_nan_changes_nothing():
    search = ju.Search.begin(ju.UMDA(4, 4, mutation=0), KEY).tell(np.eye(4), [np.nan] * 4)
    assert (search.p.tolist(), search.best.tolist()) == ([0.5] * 4, [-1] * 4)


def test_ties_are_broken_at_random_in_whatever_order_genomes_are_told():
    search, seen = ju.Search.begin(ju.UMDA(4, 4, mutation=0), KEY), []
    for _ in range(500):
        search = search.tell(np.eye(4), np.ones(4))
        seen.append(search.p)
    assert_mean(seen, 0.25)


@pytest.mark.parametrize(
    "model",
    [
        ju.PBIL(6, 20),
        ju.CompactGA(6, 30),
        ju.FDA(6, 30, factors=[(0, 1, 2), (2, 3)]),
        ju.UMDA(ju.BlackBox([3, 4, 2]), 30),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_model_can_minimise_by_ask_and_tell(model):
    search = ju.Search.begin(model, KEY, minimize=True)
    for _ in range(200):
        genomes = search.ask()
        search = search.tell(genomes, genomes.sum(1) + 1)
    assert (search.best_fitness, search.evaluations) == (1, 200 * model.population)
    assert (search.ask() == 0).mean() > 0.6


@pytest.mark.parametrize("name", ["OneMax", "LeadingOnes", "Linear"])
def test_ioh_problems_are_solved_and_logged(name, tmp_path):
    problem = ioh.get_problem(name, instance=2, dimension=30, problem_class=ioh.ProblemClass.PBO)
    logger = ioh.logger.Analyzer(root=str(tmp_path))
    problem.attach_logger(logger)
    search = ju.Search.begin(ju.UMDA(30), KEY)
    while not problem.state.optimum_found and search.generations < 300:
        genomes = search.ask()
        search = search.tell(genomes, problem(genomes))
    assert search.best.tolist() == list(problem.optimum.x)
    problem.reset()
    logger.close()
    (run,) = json.loads(next(tmp_path.rglob("*.json")).read_text())["scenarios"][0]["runs"]
    assert run["evals"] == search.evaluations


@pytest.mark.parametrize(
    ("genomes", "fitness", "message"),
    [
        (np.eye(4), [1, 2], "one number for each"),
        (2 * np.eye(4), [1] * 4, "is 2"),
        (np.eye(4), [1, -1, 1, 1], r"fitness\[1\] is -1"),
    ],
)
def test_bad_input_names_its_cause(genomes, fitness, message):
    search = ju.Search.begin(ju.UMDA(4, 4, selection=ju.Proportionate()), KEY)
    with pytest.raises(ju.InputError, match=message):
        search.tell(genomes, fitness)


def test_a_pickled_search_goes_on_exactly():
    def go_on(search):
        return search.tell(search.ask(), search.ask().sum(1))

    search = go_on(ju.Search.begin(ju.UMDA(12), jax.random.key(0)))
    np.testing.assert_array_equal(go_on(pickle.loads(pickle.dumps(search))).p, go_on(search).p)
