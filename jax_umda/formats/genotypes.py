"""From a table's text to loci and alleles. No result depends on the order of the rows."""

import operator
import re
import unicodedata
from typing import NamedTuple

import numpy as np

from ..landscapes.base import MAX_GENOTYPES
from ..landscapes.checks import InputError
from .columns import Column, Sheet
from .text import floats, printable, quoted

_MOST_SITES, _MOST_ALLELES = 10**4, 2**12
_MOST_MUTATIONS = MAX_GENOTYPES.bit_length() - 1
_AND = re.compile(r"\s*[+,;:/]\s*")
_GUARDED = re.compile(r"""(?:'|="?)(.*?)["']?""")
"""How a spreadsheet is made to keep leading zeros."""
_ANCESTRAL = (
    "wt",
    "wild",
    "wildtype",
    "wild type",
    "wild-type",
    "ancestral",
    "ref",
    "-",
    "no",
    "absent",
)


class Sites(NamedTuple):
    """A column for each place of the genotype, and the text that joins two of them."""

    columns: list[Column]
    joint: str
    notes: tuple[str, ...] = ()


def of_strings(sheet: Sheet, column: Column, others: list[Column]) -> Sites:
    """From a column of whole genotypes. Other columns that spell the same sites name them."""
    if column.may_hold("'="):
        column = column.changed(lambda x: match[1] if (match := _GUARDED.fullmatch(x)) else x)
    sheet.refuse(column.equals(""), column, "fill it in on every row")
    if listed := _of_mutation_lists(column):
        return listed
    notes: tuple[str, ...] = ()
    lengths = np.fromiter(map(len, column.texts), int)
    if np.ptp(lengths) and _has_lost_zeros(column.texts):
        column = column.changed(operator.methodcaller("zfill", lengths.max()))
        notes = ("Leading zeros were put back.",)
        lengths = np.full(len(column.texts), lengths.max())
    lengths = lengths[column.codes]
    usual = int(np.bincount(lengths).argmax())
    sheet.refuse(lengths != usual, column, f"most genotypes have {usual} symbols")
    if usual > _MOST_SITES:
        raise InputError(f"its genotypes have more than {_MOST_SITES:,} symbols.")
    letters = np.array(column.texts, f"U{usual}").view(np.uint32).reshape(-1, usual)
    letters = letters.astype(np.min_scalar_type(letters.max()))
    sites = []
    for number, site in enumerate(np.ascontiguousarray(letters.T), 1):
        symbols = np.flatnonzero(found := np.bincount(site) > 0)
        codes = (np.cumsum(found, dtype=np.int32) - 1).take(site).take(column.codes)
        sites.append(Column(f"pos{number}", codes, list(map(chr, symbols))))
    return Sites(_named(sites, others), "", notes)


def _of_mutation_lists(column: Column) -> Sites | None:
    """From genotypes such as `WT`, `gyrA` and `gyrA+parC`. The loci are in alphabetical order."""
    if not column.may_hold("+,;:/") or not any(x.lower() in _ANCESTRAL for x in column.texts):
        return None
    lists = [[] if x.lower() in _ANCESTRAL else _AND.split(x) for x in column.texts]
    names = {
        name.casefold(): name for name in sorted({x for own in lists for x in own}, reverse=True)
    }
    sets = [set(map(str.casefold, own)) for own in lists]
    repeats = list(map(len, sets)) != list(map(len, lists))
    if (
        repeats
        or max(map(len, sets)) < 2
        or not all(len(x) > 1 and x not in _ANCESTRAL for x in names)
    ):
        return None
    if len(names) > _MOST_MUTATIONS:
        raise InputError(f"it names {len(names):,} mutations, and a table holds {_MOST_MUTATIONS}.")
    has = {name: np.array([name in own for own in sets], np.int32) for name in sorted(names)}
    columns = [Column(printable(names[x]), has[x][column.codes], ["0", "1"]) for x in has]
    return Sites(columns, "")


def of_genes(sheet: Sheet, columns: list[Column]) -> Sites:
    """From a column for each gene."""
    columns = [column.changed(symbol) for column in columns]
    for column in columns:
        cause = "fill it in on every row, with wt for the wild type"
        sheet.refuse(column.equals(""), column, cause)
    long = any(len(text) > 1 for column in columns for text in column.texts)
    return Sites(columns, "/" if long else "")


def in_one_case(sheet: Sheet, sites: list[Column]) -> list[Column]:
    """`A` and `a` are two alleles in `AB, Ab, aB, ab`, but one in `MEGN, mkgn`."""
    folded = [_folded(site) for site in sites]
    mixed = [i for i, site in enumerate(sites) if len(folded[i].texts) < len(site.texts)]
    if not mixed:
        return sites
    spelt, meant = (row_numbers(columns) for columns in (sites, folded))
    if spelt.max() == meant.max():  # No two spellings are the same genotype.
        return folded
    if all(len(folded[i].texts) == 1 for i in mixed):
        return sites
    if not any(len(folded[i].texts) == 1 for i in mixed) and all(
        len(x) > 1 for i in mixed for x in sites[i].texts
    ):
        return folded  # Whole words, such as WT and wt.
    upper, lower = (
        np.any([site.where(test) for site in sites], 0) for test in (str.isupper, str.islower)
    )
    if len(sites) > 1 and not (upper & lower).any():
        return folded
    site = next(sites[i] for i in mixed if len(folded[i].texts) > 1)
    twin = next(
        x
        for x in site.texts
        if not x.isupper() and sum(x.upper() == y.upper() for y in site.texts) > 1
    )
    sheet.refuse(
        site.equals(twin), site, f"is it {quoted(twin.upper())} or another allele? Write them apart"
    )
    return sites


def ordered(site: Column) -> Column:
    """Alleles by number or by the alphabet, but an ancestral one first."""
    if len(site.texts) > _MOST_ALLELES:
        raise InputError(f"{site.name} has more than {_MOST_ALLELES:,} alleles.")
    numbers = np.nan_to_num(floats(site.texts))
    order = sorted(
        range(len(site.texts)),
        key=lambda i: (site.texts[i].lower() not in _ANCESTRAL, numbers[i], site.texts[i]),
    )
    texts = [printable(site.texts[i]) or " " for i in order]
    return Column(site.name, np.argsort(order).astype(np.int32)[site.codes], texts)


def row_numbers(columns: list[Column]) -> np.ndarray:
    """A number from 0 up for each row, which rows share if they agree in all these columns."""
    numbers = np.zeros(len(columns[0].codes), np.int64)
    for column in columns:
        if numbers.max() > 2**40:
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers * len(column.texts) + column.codes
    return np.unique(numbers, return_inverse=True)[1]


def _has_lost_zeros(texts: list[str]) -> bool:
    """As when a spreadsheet took them for numbers. With higher digits they may be row numbers."""
    return all(map(re.compile(r"0|[1-4][0-4]*").fullmatch, texts))


def symbol(text: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", printable(unicodedata.normalize("NFKC", text)))


def _folded(site: Column) -> Column:
    spelling = {text.casefold(): text for text in sorted(site.texts, reverse=True)}
    return (
        site if len(spelling) == len(site.texts) else site.changed(lambda x: spelling[x.casefold()])
    )


def _named(sites: list[Column], others: list[Column]) -> list[Column]:
    """Each site takes the name of the next column that has the same symbol on every row."""
    waiting, named = [column for column in others if len(column.texts) <= _MOST_ALLELES], []
    for site in sites:
        own = np.array([ord(x.upper()[0]) for x in site.texts])
        for place, column in enumerate(waiting):
            theirs = np.array([ord(x.upper()[0]) if len(x) == 1 else -1 for x in column.texts])
            if np.array_equal(theirs[column.codes], own[site.codes]):
                site, waiting = site._replace(name=column.name), waiting[place + 1 :]
                break
        named.append(site)
    return named
