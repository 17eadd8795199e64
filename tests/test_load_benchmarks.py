"""Graphs, quadratic forms, clauses, dimod's models and our own files, against brute force."""

import itertools
import json

import dimod
import jax
import numpy as np
import pytest

import jax_umda as ju
from jax_umda.landscapes.survey import tabulated
from jax_umda.studies.epistasis import variance_by_order as by_order

from .test_load_tables import SAME

N = 6
GENOMES = np.array(list(itertools.product((0, 1), repeat=N)))


def written(format, rng):
    """A random file, each genome's value, and whether lower is better."""
    pairs, weights = rng.integers(N, size=(14, 2)), rng.integers(-40, 40, 14) / 4
    first, second = GENOMES[:, pairs[:, 0]], GENOMES[:, pairs[:, 1]]
    base = format != "qubo"
    terms = "".join(
        f"{i + base} {j + base} {w:e}\n" for (i, j), w in zip(pairs, weights, strict=True)
    )
    loops = pairs[:, 0] == pairs[:, 1]
    if format == "maxcut":
        return f"{N} 14 \r\n{terms}", (first != second) @ weights, False
    if format == "qubo":
        return (
            f"c p cnf\np qubo 0 {N} {loops.sum()} {(~loops).sum()}\n{terms}",
            first * second @ weights,
            True,
        )
    if format in ("biqmac", "orlib"):
        head = "2\n2 1\n1 2 3\n" if format == "orlib" else ""
        return (
            f"{head}{N} 14\n{terms}",
            first * second @ (weights * (2 - loops)),
            format == "biqmac",
        )
    if format == "dimod":
        kind = rng.choice(["SPIN", "BINARY"]).item()
        model = dimod.BQM(rng.normal(size=N), np.triu(rng.normal(size=(N, N)), 1), 2.5, kind)
        states = GENOMES if kind == "BINARY" else 2 * GENOMES - 1
        return json.dumps(model.to_serializable()), model.energies((states, range(N))), True

    clauses = [rng.choice([*range(-N, 0), *range(1, N + 1)], rng.integers(0, 7)) for _ in range(13)]
    clauses.append(np.array([N] * 10 + [1, 2, 3, -4, 5]))
    true = np.array([(GENOMES[:, abs(c) - 1] == (c > 0)).any(1) for c in clauses]).T
    lines = [" ".join(map(str, [*clause, 0])) for clause in clauses]
    if format == "cnf":
        text = "\n".join(lines).replace(" -", "\n-", 3)
        return f"c p cnf 1 1\np cnf {N}  14\n{text}\n%\n0\n\n", true.sum(1), False
    costs, hard = rng.integers(0, 9, 14), rng.random(14) < 0.2
    costs[hard] = top = costs[~hard].sum() + 1
    marks = np.where(hard, "h" if format == "new wcnf" else str(top), costs.astype(str))
    head = "" if format == "new wcnf" else f"p wcnf {N} 14 {top}\n"
    return (
        head + "".join(f"{a} {b}\n" for a, b in zip(marks, lines, strict=True)),
        ~true @ costs,
        True,
    )


FORMATS = "maxcut", "qubo", "biqmac", "orlib", "dimod", "cnf", "wcnf", "new wcnf"


def load(path, text, format, **options):
    path.write_text(text)
    return ju.load(
        path, format.removeprefix("new "), instance=2 if format == "orlib" else None, **options
    )


@pytest.mark.parametrize("format", FORMATS)
def test_random_files_come_back_and_are_saved_unchanged(format, tmp_path, x64):
    rng = np.random.default_rng(0)
    for _ in range(3):
        text, values, minimize = written(format, rng)
        land = load(tmp_path / "file", text, format)
        np.testing.assert_allclose(tabulated(land).ravel(), values, atol=1e-12)
        assert land.about.minimize == minimize
    p = rng.random(N)
    assert land.mean_fitness(p) == pytest.approx(np.where(GENOMES, p, 1 - p).prod(1) @ values)
    shares = by_order(land)
    np.testing.assert_allclose(
        np.pad(shares, (0, 8 - len(shares)))[:N], by_order(ju.Table(tabulated(land))), atol=1e-12
    )
    ju.save(land, tmp_path / "saved.npz")
    again = ju.load(tmp_path / "saved.npz")
    assert jax.tree.structure(again) == jax.tree.structure(land)
    assert all(map(np.array_equal, jax.tree.leaves(again), jax.tree.leaves(land), strict=True))


@pytest.mark.parametrize("format", [*FORMATS, "csv", "npz"])
def test_a_mutated_file_gives_a_landscape_or_an_error(format, tmp_path):
    rng, path, refused = np.random.default_rng(1), tmp_path / "file", 0
    pieces = [
        b"",
        b"0",
        b"-",
        b"\n",
        b" ",
        b",",
        b'"',
        b"9" * 25,
        b"1e999",
        b"\xff",
        b"\0",
        b"[",
        b"h",
        b".",
    ]
    for _ in range(150):
        if format == "npz":
            ju.save(ju.landscapes.nk(4), path)
        else:
            path.write_text(
                rng.choice(list(SAME.values())) if format == "csv" else written(format, rng)[0],
                "utf-8",
            )
        data = path.read_bytes()
        for _ in range(rng.integers(1, 4)):
            place = rng.integers(len(data) + 1)
            data = (
                data[:place]
                + pieces[rng.integers(len(pieces))]
                + data[place + rng.choice([0, 1, 9, 999]) :]
            )
        path.write_bytes(data)
        try:
            land = ju.load(
                path, format.removeprefix("new "), instance=2 if format == "orlib" else None
            )
            assert land.n_loci
        except ju.InputError:
            refused += 1
    assert 20 < refused <= 150


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ("3 2\n1 2 1\n2 3 1\n", None, "maxcut .* biqmac .* orlib"),
        ("3 2\n1 2 1\n", "maxcut", "ends at line 2 after 1 of the 2 terms"),
        ("3 1\n1 2 1\n\n2 3 1\n", "maxcut", "line 4, '2 3 1': line 1 promises only 1"),
        ("3 2\n1 2 1\n2 3", "maxcut", "line 3, '2 3': write `i j weight`"),
        ("3 1\n1 2 one\n", "biqmac", "line 2.*'one' is no finite number"),
        ("3 1\n0 2 1\n", "maxcut", "line 2.* from 1 to 3"),
        ("99999999999 1\n1 2 1\n", "maxcut", "the limit is 1,000,000"),
        ("p cnf 3 99999999999\n1 0\n", None, "the limit is 10,000,000"),
        ("2\n1 1\n1 1 1\n1 1\n1 1 2\n", "orlib", "2 instances"),
        ("3\n1 1\n1 1 1\n", "orlib", "1 of the 3 instances"),
        ("p qubo 0 2 2 0\n0 0 1\n0 1 1\n", None, "2 diagonal terms, and there are 1"),
        ("p cnf 2 2\n1 0\n1 -2", None, "line 3.* cut off"),
        ("p cnf 2 1\n1 3 0\n", None, "line 2.* from 1 to 2"),
        ("h 1 0\n-2 1 0\n", "wcnf", "line 2.* negative"),
        ("1 99999999999 0\n", "wcnf", "from 1 to 1,000,000"),
        ("", "cnf", "empty"),
        ('{"linear_biases": [1,\n', None, "line 2 is not JSON"),
        ("1", "gset", "choose from csv"),
    ],
)
def test_a_bad_file_names_its_line(text, format, message, tmp_path):
    (tmp_path / "file.txt").write_text(text)
    with pytest.raises(ju.InputError, match=message):
        ju.load(tmp_path / "file.txt", format)


def test_a_model_of_dimod_keeps_its_names_and_offset():
    land = ju.load(dimod.BQM({"a": 1, "b": -2}, {("a", "b"): 3}, 10, "SPIN"))
    assert (land.about.names, land([0, 1])) == (("a", "b"), 4)
    found = ju.optimize(ju.UMDA(land, 20), jax.random.key(0), target=4)
    assert (found.genotype.tolist(), found.minimize, found.success.all()) == (["-+"], True, True)


def test_every_model_follows_the_sense_or_refuses(tmp_path):
    text, values, _ = written("qubo", np.random.default_rng(3))
    land, best = load(tmp_path / "file", text, "qubo"), "".join(map(str, GENOMES[values.argmin()]))
    ranked = ju.basin_map(ju.Wright(land, selection=ju.Tournament()), ju.Sobol(64))
    mirrored = ju.basin_map(
        ju.Wright(ju.Table(-tabulated(land)), selection=ju.Tournament()), ju.Sobol(64)
    )
    np.testing.assert_array_equal(ranked.labels, mirrored.labels)
    np.testing.assert_allclose(ranked.attractors.fitness, -mirrored.attractors.fitness)
    assert ranked.attractors.kind.tolist() == mirrored.attractors.kind.tolist()
    warm = ju.landscapes.transformed(land, "boltzmann:0.5")
    assert warm.about.genotypes(ju.describe(warm).optima[0]) == best
    for model in (ju.Wright, ju.GenotypeDynamics, lambda x: ju.EBT(x, 2)):
        with pytest.raises(ju.InputError, match="to be minimised"):
            model(ju.landscapes.transformed(land, "shift:1000"))
    highest = ju.optimize(
        ju.UMDA(ju.load(tmp_path / "file", minimize=False), 50), jax.random.key(0)
    )
    assert highest.best_fitness == values.max()


def test_a_saved_landscape_of_a_later_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("jax_umda.formats.loading.FORMAT_VERSION", 2)
        ju.save(ju.Boltzmann(ju.landscapes.wright(), 2), tmp_path / "new.npz")
    with pytest.raises(ju.InputError, match="upgrade jax-umda"):
        ju.load(tmp_path / "new.npz")
