"""Breeding populations by brute force, in plain Python. A genome is a tuple of alleles."""

import itertools
import math
from collections import defaultdict

import numpy as np
from scipy import stats


def genotypes(table):
    return list(np.ndindex(np.shape(table)))


def bred(child, parents, weights):
    """`weights` has a list for each locus."""
    return math.prod(
        (sum(parent[i] == allele for parent in parents) + own[allele]) / (len(parents) + sum(own))
        for i, (allele, own) in enumerate(zip(child, weights, strict=True))
    )


def law(tables, weights):
    """Theorem 1 over ordered populations, given a table of fitness for each member."""
    odds = [
        math.prod(bred(g, members[:i], weights) * tables[i][g] for i, g in enumerate(members))
        for members in itertools.product(genotypes(tables[0]), repeat=len(tables))
    ]
    return np.array(odds) / sum(odds)


def wrong_law(variant, table, weights):
    """The stationary law of a tempting way to breed two children for two members."""
    states = list(itertools.product(genotypes(table), repeat=2))
    transition = np.zeros((len(states), len(states)))
    for row, members in enumerate(states):
        for first, second in states:
            elder = () if variant == "independent" else (first,)
            chance = bred(first, members, weights) * bred(second, members + elder, weights)
            for after, odds in _survivors(variant, table, members, (first, second)).items():
                for order in (after, after[::-1]):
                    transition[row, states.index(order)] += chance * odds / 2
    return np.linalg.matrix_power(transition, 4096)[0]


def _survivors(variant, table, members, children):
    pool, found = members + children, defaultdict(float)
    if variant == "independent":
        for pair in itertools.product((0, 2), (1, 3)):
            found[tuple(pool[i] for i in pair)] += math.prod(
                table[pool[i]] / (table[pool[i]] + table[pool[(i + 2) % 4]]) for i in pair
            )
        return found
    odds = [table[g] if variant == "keep by f" else 1 / table[g] for g in pool]
    for i, j in itertools.permutations(range(4), 2):
        kept = (i, j) if variant == "keep by f" else sorted({0, 1, 2, 3} - {i, j})
        found[tuple(pool[x] for x in kept)] += odds[i] / sum(odds) * odds[j] / (sum(odds) - odds[i])
    return found


def state_numbers(genomes, alleles):
    """The place of each population of `(..., member, locus)` among all ordered ones."""
    flat = np.reshape(genomes, (-1, genomes.shape[-2] * genomes.shape[-1]))
    return np.ravel_multi_index(flat.T, tuple(alleles) * genomes.shape[-2])


def p_value(numbers, chances):
    """Pearson's test of independent draws, with the rare cells pooled."""
    seen, expected = np.bincount(numbers, minlength=len(chances)), len(numbers) * chances
    assert not seen[chances == 0].any()
    rare = expected < 10
    rare[np.argmin(np.where(rare, np.inf, expected))] |= rare.any()
    pooled = ([*x[~rare], *([x[rare].sum()] if rare.any() else [])] for x in (seen, expected))
    return stats.chisquare(*pooled).pvalue
