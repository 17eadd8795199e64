"""Tables of genotypes and their fitnesses."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..landscapes.about import About
from ..landscapes.base import MAX_GENOTYPES, Landscape
from ..landscapes.checks import InputError
from ..landscapes.incomplete import Incomplete
from ..landscapes.table import Table
from . import genotypes
from .columns import Column, Sheet, key, listed
from .genotypes import Sites
from .text import floats, quoted

_GENOTYPE = "genotypes?", "seq(uences?)?|haplotypes?|genomes?"
_FITNESS = (
    "fitness(es)?",
    "(rel(ative)?|mean|log|log2|log10|ln)fitness|phenotypes?|growth(rate)?|score",
)
_SETTING = re.compile(
    "env(ironment)?|condition|drug|treatment|concentration|dose|temperature|medium"
)
_EXTRA = re.compile(
    "rep(licate)?s?|batch|plate|well|id|index|row|name|strain|sample|date|notes?|comments?|"
    "sd|se|sem|std(ev|err)?|errors?|count|n(um)?(of)?mut(ation)?s?"
)
_MOST_GUESSED_ALLELES = 32


@dataclasses.dataclass(frozen=True)
class Layout:
    """Which columns hold what. Those that are not named are found."""

    genotype: str | None = None
    genes: Sequence[str] = ()
    fitness: Sequence[str] = ()
    where: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    gaps_allowed: bool = False

    def is_fitness(self, name: str) -> bool:
        if self.fitness:
            return any(key(name) == key(given) for given in self.fitness)
        return any(re.fullmatch(pattern, key(name)) for pattern in _FITNESS)


def read_table(sheet: Sheet, layout: Layout, wildtype: str = "") -> Landscape:
    if layout.genotype and layout.genes:
        raise InputError("give --genotype or --genes, not both.")
    for name, value in layout.where.items():
        column = _called(sheet, name)
        sheet = sheet.kept(column.changed(str.casefold).where(str(value).strip().casefold().__eq__))
        if not len(sheet.rows):
            raise InputError(f"no row has that {column.name}: choose from {listed(column.texts)}.")
    strings = _called(sheet, layout.genotype) if layout.genotype else None
    strings = strings or (None if layout.genes else _usual(sheet, _GENOTYPE, "--genotype"))
    fitness = [_called(sheet, name) for name in layout.fitness] or [
        _fitness(sheet, strings, layout)
    ]
    others = [x for x in sheet.columns if not any(x is used for used in (strings, *fitness))]
    if strings:
        sites = genotypes.of_strings(sheet, strings, others)
    else:
        genes = [_called(sheet, name) for name in layout.genes] or _genes(sheet, others)
        sites = genotypes.of_genes(sheet, genes)
    unused = [x for x in others if x.name not in {site.name for site in sites.columns}]
    for column in unused:
        if _SETTING.fullmatch(key(column.name)) and len(column.texts) > 1:
            raise InputError(
                f"its rows differ in {quoted(column.name)}: choose one of {listed(column.texts)}, "
                f"as in --where {column.name}=VALUE."
            )
    notes = (f"Columns not used: {listed(x.name for x in unused)}.",) * bool(unused)
    return _landscape(sheet, sites._replace(notes=sites.notes + notes), fitness, layout, wildtype)


def read_gpmap(record: dict[str, Any], layout: Layout) -> Landscape:
    data = record.get("data", record)
    lists = [
        data.get(name) if isinstance(data, dict) else None for name in ("genotypes", "phenotypes")
    ]
    if not all(isinstance(x, list) and x for x in lists):
        raise InputError("it has no lists 'genotypes' and 'phenotypes', and is no model of dimod.")
    strings, values = ([str(entry) for entry in x or ()] for x in lists)
    if len(strings) != len(values):
        raise InputError(f"it has {len(strings):,} genotypes, but {len(values):,} phenotypes.")
    columns = [Column.of("genotype", strings), Column.of("phenotype", values)]
    sheet = Sheet(columns, np.arange(len(values)), lambda row: f"entry {row + 1}")
    return read_table(sheet, layout, str(record.get("wildtype", "")))


def _called(sheet: Sheet, name: str) -> Column:
    for same in (
        str.__eq__,
        lambda a, b: a.casefold() == b.casefold(),
        lambda a, b: key(a) == key(b),
    ):
        if found := [column for column in sheet.columns if same(column.name, name.strip())]:
            return _only(found, "by renaming the others")
    raise InputError(
        f"it has no column {quoted(name)}: choose from {listed(x.name for x in sheet.columns)}."
    )


def _usual(sheet: Sheet, patterns: Sequence[str], option: str) -> Column | None:
    for pattern in patterns:
        if found := [x for x in sheet.columns if re.fullmatch(pattern, key(x.name))]:
            return _only(found, f"with {option}")
    return None


def _only(found: list[Column], how: str) -> Column:
    if len(found) > 1:
        raise InputError(
            f"the columns {listed(x.name for x in found)} are alike: choose one {how}."
        )
    return found[0]


def _fitness(sheet: Sheet, strings: Column | None, layout: Layout) -> Column:
    """The column with a usual name, or else the only one that is left."""
    genes = {key(name) for name in layout.genes}
    left = [x for x in sheet.columns if x is not strings and key(x.name) not in genes]
    found = _usual(sheet, _FITNESS, "--fitness") or (left[0] if len(left) == 1 else None)
    if found is None:
        raise InputError(
            f"no column is called fitness: name one of {listed(x.name for x in left)} by "
            "--fitness, and repeat that for replicates."
        )
    return found


def _genes(sheet: Sheet, columns: list[Column]) -> list[Column]:
    """The columns of a few symbols, if they use the same ones or make up every genotype."""

    def has_symbols(column: Column) -> bool:
        if len(column.texts) > _MOST_GUESSED_ALLELES or re.fullmatch(
            f"{_EXTRA.pattern}|{_SETTING.pattern}", key(column.name)
        ):
            return False
        numbers = floats([text.replace(",", ".") for text in column.texts])
        return len(column.texts) > 1 and not (numbers % 1 > 0).any()

    found = list(filter(has_symbols, columns))
    if not found:
        raise InputError(
            "no column is called genotype: name it with --genotype, or the genes with --genes."
        )
    folded = [column.changed(lambda text: genotypes.symbol(text).casefold()) for column in found]
    symbols = [set(column.texts) for column in folded]
    complete = math.prod(len(x.texts) for x in folded) == genotypes.row_numbers(folded).max() + 1
    if not complete:
        shared = set.intersection(*symbols)
        cause = (
            "other columns lack it, so correct it, or say by --genes which of "
            f"{listed(x.name for x in found)} count"
        )
        for spelt, column in sorted(
            zip(found, folded, strict=True), key=lambda x: -len(x[1].texts)
        ):
            odd = column.where(lambda text: text and text not in shared)
            uses = np.bincount(column.codes)[column.codes]
            sheet.refuse(odd & (uses == uses.min(initial=len(odd), where=odd)), spelt, cause)
    return found


def _landscape(
    sheet: Sheet, sites: Sites, fitness: list[Column], layout: Layout, wildtype: str
) -> Landscape:
    columns = list(map(genotypes.ordered, genotypes.in_one_case(sheet, sites.columns)))
    loci, between = [], [""]
    for place, site in enumerate(columns):
        between[-1] += sites.joint * (place > 0) + (site.texts[0] if len(site.texts) == 1 else "")
        if len(site.texts) > 1:
            loci.append(site)
            between.append("")
    if not loci:
        raise InputError("it has only one genotype.")
    shape = tuple(len(site.texts) for site in loci)
    if math.prod(shape) > MAX_GENOTYPES:
        raise InputError(
            f"its {len(loci)} loci make more than a table's {MAX_GENOTYPES:,} genotypes."
        )
    _refuse_lone_alleles(sheet, loci)
    places = np.ravel_multi_index([site.codes for site in loci], shape)
    table, notes = _averaged(sheet, fitness, places, math.prod(shape), layout.gaps_allowed)
    table = table.reshape(shape)
    names, symbols = tuple(site.name for site in loci), tuple(tuple(site.texts) for site in loci)
    is_numbered = names == tuple(f"pos{i + 1}" for i in range(len(loci)))
    is_plain = not any(between) and all(x == tuple("0123456789"[: len(x)]) for x in symbols)
    spelt = zip(columns, wildtype, strict=False)
    ancestor = tuple(x.texts.index(s) for x, s in spelt if len(x.texts) > 1 and s in x.texts)
    about = About(
        names=() if is_numbered else names,
        symbols=() if is_plain else symbols,
        between=tuple(between) if any(between) else (),
        wildtype=ancestor if len(ancestor) == len(loci) and any(ancestor) else (),
        notes=sites.notes + notes,
    )
    return (Incomplete if np.isnan(table).any() else Table)(table).described(**vars(about))


def _averaged(
    sheet: Sheet, fitness: list[Column], places: np.ndarray, size: int, gaps_allowed: bool
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The mean of each genotype's replicates, or NaN, and notes. `places` has each row's."""
    values = np.array(list(map(sheet.numbers, fitness)))
    known = ~np.isnan(values)
    theirs, values = np.broadcast_to(places, values.shape)[known], values[known]
    counts = np.bincount(theirs, minlength=size)
    if not gaps_allowed:
        cause = "write a finite number, or say by --missing what a gap is"
        sheet.refuse(counts[places] == 0, fitness[0], cause)
    if not len(values):
        raise InputError("it has no fitness at all.")
    order = np.argsort(values) if counts.max() > 2 else slice(None)  # The same sums for any order.
    with np.errstate(invalid="ignore"):
        means = np.bincount(theirs[order], values[order], size) / counts
    totals = {
        "Genotypes with replicates, which were averaged": (counts > 1).sum(),
        "Replicates without a value, which were left out": (~known & (counts[places] > 0)).sum(),
    }
    return means, tuple(f"{what}: {count:,}." for what, count in totals.items() if count)


def _refuse_lone_alleles(sheet: Sheet, loci: list[Column]) -> None:
    """A stray letter among digits, such as O for 0, is a slip and no third allele."""
    for site in loci:
        digits = [text.isdigit() for text in site.texts]
        if sum(digits) >= 2 and not all(digits):
            sheet.refuse(
                site.where(lambda text: not text.isdigit()), site, "its other alleles are digits"
            )
