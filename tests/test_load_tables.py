"""Tables as people save them."""

import json

import numpy as np
import openpyxl
import pytest

import jax_umda as ju

VALUES = np.array([1.0, 1.25, 0.5, 2e-3, 3, 0.75, 1.5, 4.125]).reshape(2, 2, 2)
ROWS = [("".join(map(str, g)), repr(float(VALUES[g]))) for g in np.ndindex(2, 2, 2)]
CLEAN = "genotype,fitness\n" + "".join(f"{g},{f}\n" for g, f in ROWS)


@pytest.fixture
def load(tmp_path):
    def load(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return ju.load(tmp_path / name, **options)

    return load


def table(header, line, rows=ROWS):
    return header + "\n" + "".join(line(*row) + "\n" for row in rows)


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "reversed": table("Fitness , GENOTYPE", lambda g, f: f" {f} ,{g}", ROWS[::-1]),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "aligned": table("sequence    fitness", lambda g, f: f"  {g}     {f} "),
    "quoted commas": table("genotype,fitness", lambda g, f: f'"{g}","{f.replace(".", ",")}"'),
    "title": "Fitness, by genotype\nExported 2026,,\n\n# by us\n"
    + CLEAN.replace("\n0", "\n,\n\n0"),
    "lost zeros": table("genotype,fitness", lambda g, f: f"{int(g)},{f}"),
    "guarded": table("genotype,fitness", lambda g, f: f"'{g},{f}" if g < "1" else f'="{g}",{f}'),
    "extras": table(
        ",genotype,notes,fitness,sd,", lambda g, f: f'{int(g, 2)},{g},"a,\nb",{f},0.1,'
    ),
    "genes": table(
        "id,a,b,c,Fitness (1/h),error", lambda g, f: f"{int(g, 2)},{','.join(g)},{f},0.{g}"
    ),
    "genes as floats": table("a,b,c,w", lambda g, f: f"{'.0,'.join(g)},{f}").replace(
        ",w", ",growth rate"
    ),
    "words": table(
        "a,b,c,fitness", lambda g, f: ",".join([*(["WT", "mut"][int(x)] for x in g), f])
    ),
    "letters": table(
        "seq,fitness", lambda g, f: f"M{'AG'[int(g[0])]}{'CT'[int(g[1])]}{'DE'[int(g[2])]},{f}"
    ),
    "mixed case": table("seq,fitness", lambda g, f: f"M{'AG'[int(g[0])]}{g[1:]},{f}").replace(
        "MA00", "ma00"
    ),
    "case as allele": table(
        "genotype,fitness",
        lambda g, f: (
            "".join(x[int(a)] for x, a in zip(("Aa", "Bb", "Cc"), g, strict=True)) + f",{f}"
        ),
    ),
    "twice": CLEAN + CLEAN,
    "any name": CLEAN.replace("fitness", "MIC"),
}


@pytest.mark.parametrize("name", SAME)
def test_it_is_the_clean_table(name, load):
    np.testing.assert_array_equal(load(SAME[name]).table, VALUES, strict=True)


def test_names_and_symbols_are_the_files_own(load):
    land = load(SAME["letters"])
    assert (land.about.names, land.about.genotypes(np.array([1, 0, -1]))) == (
        ("pos2", "pos3", "pos4"),
        "MGC*",
    )
    assert load(SAME["words"]).about.genotypes(np.array([[0, 1, 1]])).tolist() == ["WT/mut/mut"]
    both = load(
        table("genotype,gyrA,n,parC,marR,fitness", lambda g, f: f"{g},{g[0]},3,{g[1]},{g[2]},{f}")
    )
    assert both.about.names == ("gyrA", "parC", "marR")


def test_replicates_are_averaged_and_reported(load):
    land = load(CLEAN + "000,2\n000,6\n")
    assert (land([0, 0, 0]), land.about.notes) == (
        3,
        ("Genotypes with replicates, which were averaged: 1.",),
    )
    wide = load(
        table("genotype,r1,r2", lambda g, f: f"{g},{f},{3 * float(f)}"), fitness=["r1", "R2"]
    )
    np.testing.assert_allclose(wide.table, 2 * VALUES)


def test_options_choose_columns_and_rows(load):
    text = table("drug,g,h,u,v", lambda g, f: f"none,{g},x,{f},1\nAMP,{g},x,0.5,2")
    land = load(text, genotype="G", fitness="u", where={"drug": "None"})
    np.testing.assert_array_equal(land.table, VALUES)
    with pytest.raises(ju.InputError, match="rows differ in 'drug'"):
        load(text, genotype="g", fitness="u")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.75", "high"), "line 7 has the fitness 'high'"),
        (CLEAN.replace("0.75", "nan"), "line 7 .* --missing"),
        (CLEAN.replace("0.75", "1e999"), "line 7 .* finite"),
        (SAME["extras"].replace("0.75", "x"), "line 12 has the fitness 'x'"),
        (CLEAN.replace("0.75", "0,75"), "line 7 has the extra cell '75'"),
        (CLEAN.replace("0.75", '"0,75"'), "line 7 .* all with a comma"),
        ('genotype,fitness\n0,"1,234"\n1,"2,500"\n', "line 2 .* thousands"),
        (CLEAN[:-7], "line 9 has the fitness ''"),
        (CLEAN.replace("101", "10"), "line 7 .* most genotypes have 3 symbols"),
        (CLEAN.replace("101", "1O1"), "line 7 .* other alleles are digits"),
        (CLEAN.replace("101,", '"101,'), "line 7 opens a quote"),
        (CLEAN.rstrip() + '\n"', "line 10 opens a quote"),
        pytest.param(CLEAN.replace("101,", '"101,') + "0,1\n" * 10**5, "line 7 opens", id="long"),
        (CLEAN.partition("\n")[2], "add a header"),
        ("genotype,fitness\n", "no rows"),
        (table("genotype,u,v", lambda g, f: f"{g},{f},1"), "name one of 'u', 'v' by --fitness"),
        (table("genotype,fitness,Fitness", lambda g, f: f"{g},{f},1"), "are alike"),
        (table("a,b,c,size,fitness", lambda g, f: f"{','.join(g)},{g.count('1')},{f}"), "--genes"),
        ("seq,fitness\nAx,1\nax,2\nGx,3\nGy,4\n", "line 3 .* or another allele"),
        ("seq,fitness\n" + "0" * 30 + ",1\n" + "1" * 30 + ",2\n", "30 loci make more than"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unclear_table_names_its_cause(text, message, load):
    with pytest.raises(ju.InputError, match=f"table.csv: .*{message}"):
        load(text)


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["About this study"])
    sheet = book.create_sheet("data")
    for row in (["A title"], [], ["Genotype", "Fitness"], *((int(g), float(f)) for g, f in ROWS)):
        sheet.append([None, *row])
    book.save(path)
    np.testing.assert_array_equal(ju.load(path).table, VALUES)
    book.copy_worksheet(sheet)["C5"] = "?"
    book.save(path)
    with pytest.raises(ju.InputError, match="choose by --sheet"):
        ju.load(path)
    with pytest.raises(ju.InputError, match=r"row 5 has the Fitness '\?'"):
        ju.load(path, sheet="data Copy")


def test_gpmap(load):
    data = dict(
        zip(
            ("genotypes", "phenotypes"),
            zip(*((g, float(f)) for g, f in ROWS), strict=True),
            strict=True,
        )
    )
    land = load(json.dumps({"wildtype": "110", "data": data}), "map.json")
    np.testing.assert_array_equal(land.table, VALUES)
    assert ju.describe(land).path_ends == ("110", "001")
    with pytest.raises(ju.InputError, match="8 genotypes, but 1 phenotypes"):
        load(json.dumps(data | {"phenotypes": [1]}), "map.json")


def test_missing_genotypes_are_refused_until_they_are_chosen(load):
    text = CLEAN.replace("011,0.002\n", "")
    land = load(text)
    assert (land([1, 1, 1]), ju.describe(land).missing) == (4.125, 1)
    for use in (ju.Wright, ju.UMDA, lambda x: x([0, 1, 1]), lambda x: x.mean_fitness([0.5] * 3)):
        with pytest.raises(ju.InputError, match="missing, such as 011"):
            use(land)
    assert load(text, missing="lethal", transform="exp")([0, 1, 1]) == 0
    assert load(CLEAN.replace("0.002", "NA"), missing="lethal")([0, 1, 1]) == 0
    with pytest.raises(ju.InputError, match="not the worst"):
        load(text, missing="lethal", transform="shift:-2")


@pytest.mark.parametrize(("missing", "pair"), [("additive", 0), ("pairwise", 0.5)])
def test_a_fitted_model_fills_in_logs(missing, pair, load):
    logs = {g: g[0] ** 2 - g[1] + 2 * g[2] + pair * g[1] * g[2] for g in np.ndindex(3, 2, 2)}
    rows = [("".join(map(str, g)), value) for g, value in logs.items()]
    land = load(
        table("genotype,fitness", "{},{}".format, rows[:-1]), missing=missing, transform="exp2"
    )
    np.testing.assert_allclose(land.table.ravel(), np.exp2(list(logs.values())))
    assert land.about.transform == "exp2"
    with pytest.raises(ju.InputError, match="do not determine"):
        load("genotype,fitness\n00,1\n11,2\n", missing=missing)


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_come_back(seed, load):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rng.integers(2, 5, rng.integers(2, 5))) * 10.0 ** rng.integers(-9, 9)
    symbols, separator = ["0123", "ACGT"][seed % 2], ",;\t|"[seed % 4]
    joint = separator if seed % 3 == 0 else ""
    names = joint.join(f"g{i}" for i in range(values.ndim)) if joint else "genotype"
    rows = [
        joint.join(symbols[a] for a in g) + separator + repr(float(values[g]))
        for g in np.ndindex(values.shape)
    ]
    land = load("\n".join([f"{names}{separator}fitness", *rng.permutation(rows)]))
    np.testing.assert_array_equal(land.table, values)


def test_lists_of_mutations(load):
    def listed(genotype, fitness):
        names = [
            name for name, x in zip(("acrR", "gyrA", "parC"), genotype, strict=True) if x == "1"
        ]
        return f"{' + '.join(names[::-1]) or 'WT'},{fitness}"

    land = load(table("genotype,fitness", listed, ROWS[::-1]))
    np.testing.assert_array_equal(land.table, VALUES)
    assert land.about.names == ("acrR", "gyrA", "parC")


def test_a_lost_replicate_is_left_out_with_a_note(load):
    land = load("genotype,a,b\n0,1,n.d.\n1,2,4\n", fitness=["a", "b"])
    assert land.table.tolist() == [1, 3]
    assert "left out: 1." in land.about.notes[-1]
    with pytest.raises(ju.InputError, match=r"line 2 .* --missing"):
        load("genotype,a,b\n0,,n.d.\n1,2,4\n", fitness=["a", "b"])


def test_a_mistyped_allele_is_blamed_on_its_own_line(load):
    rows = [f"{a},{b},1" for a in ("WT", "S83L") for b in ("WT", "del")] * 2
    rows[-1] = "S38L,del,1"
    with pytest.raises(ju.InputError, match="line 9 has the gyrA 'S38L'"):
        load("\n".join(["gyrA,marR,fitness", *rows]))
