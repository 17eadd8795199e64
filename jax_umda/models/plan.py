"""Choosing the steppers and the proof that suit a model."""

from typing import Any, NamedTuple

import equinox as eqx
import numpy as np

from ..landscapes.base import FEW_GENOTYPES
from ..landscapes.factors import Factors
from ..landscapes.form import Form, Marginals
from ..landscapes.lanes import existing
from ..landscapes.negative import require_not_negative, surely_not_negative
from ..landscapes.neighbours import ByLocus
from ..landscapes.pairwise import Additive, Quadratic
from ..landscapes.scaled import Scaled
from ..landscapes.survey import tabulated
from ..landscapes.table import Table
from ..landscapes.wide import Wide, WideTable
from .host import SURVEY_WIDTH, on_host, survey_of
from .plateau_proof import PlateauProof
from .proof import CornerProof, DominanceProof, SlopeProof, VertexProof
from .rank_proof import RankProof
from .ranked import Ranked, RankedGenotypes
from .selection import Truncation
from .sprint import Marathon, Sprint
from .steppers import Exact, Stepper
from .wright import Wright

_PLAIN_RANGE = 1e30
"""The widest ratio of fitnesses for which a table is stepped in plain floats."""
_EXACT_TABLE_UP_TO = 2**10
_HORIZONS = {False: 512, True: 4096}
"""The generations in plain floats, without and with mutation, which prevents underflow."""
_RANK_STRIDE = 4
_WORK, _RANK_WORK = 3 * 10**7, 10**5
"""Selection by rank is never weak, so it needs few generations."""
_CREEP_GENOTYPES, _CREEP_WORK, _CREEP_TIMES = 2**10, 10**6, 10**4
"""On a large landscape's plateaus a few orbits would use any budget, so it is cut to these
generations, or to so many times what the weakest selection needs."""


class BasinPlan(NamedTuple):
    """All that the basin engine needs to know of a model, as host arrays in float64."""

    model: Wright
    """The prepared model, which defines ties, fitness and stability."""
    fast: tuple[Stepper, ...]
    """Steppers to try in turn, before the exact one. Each passes on what it cannot follow."""
    exact: Stepper
    mutates: bool
    idle: np.ndarray
    """The loci that nothing ever changes."""
    default_work: int
    """The generations that are computed for a start, unless the caller says."""

    @property
    def proves_corners(self) -> bool:
        return self.exact.proof is not None

    @property
    def by_rank(self) -> bool:
        return isinstance(self.model.form, Ranked)

    @property
    def only_corners(self) -> bool:
        """Whether every orbit without a tie ends at a corner, as it does if W can only rise."""
        return self.proves_corners and not self.by_rank

    @property
    def periods(self) -> tuple[int, ...]:
        """The lengths of cycle to look for. Proportionate selection alone makes none."""
        mutation = self.model.mutation
        overshoots = mutation.drag is not None or np.any(mutation.keep < 0)
        return (1, 2, 4) if overshoots or self.by_rank else (1,)

    def survey(self, freq: np.ndarray) -> tuple[np.ndarray, np.ndarray, Marginals]:
        """W, a number in the same order as W, and the marginals, for any number of lanes."""
        return survey_of(self.model.form, freq)


def plan_for(model: Wright, on_gpu: bool) -> BasinPlan:
    prepared = on_host(model)
    mutates = bool(np.any(prepared.mutation.arises))
    if isinstance(prepared.form, Ranked):
        return _plan_by_rank(prepared, prepared.form, mutates)
    require_not_negative(model.landscape)
    plain, exact = _forms(prepared.form)
    couplings = None if plain is None else plain.couplings()
    idle = _idle_loci(prepared, couplings)
    may_be_negative = not surely_not_negative(model.landscape)

    def parts(form: Form) -> tuple[Wright, CornerProof | None]:
        proof: CornerProof | None = None
        if isinstance(form, WideTable) and not mutates:
            proof = DominanceProof(form, idle)
        elif couplings is not None and not mutates:
            small_table = isinstance(form, Table) and form.alleles == (2,) * form.n_loci
            kind: Any = VertexProof if small_table else SlopeProof
            proof = kind(form, idle, couplings, may_be_negative)
        return eqx.tree_at(lambda m: m.landscape, prepared, form), proof

    fast: tuple[Stepper, ...] = ()
    work = _WORK
    if plain is not None and max(plain.alleles) == 2:
        stride, fused = _stride(plain, mutates, on_gpu), _fused(plain) * on_gpu
        hidden = np.array(
            Marathon.hidden / (_range(plain.table) if isinstance(plain, Table) else 1)
        )
        provable = couplings is not None and not mutates and not may_be_negative
        effects = _corner_effects(plain)[~idle] if provable else np.ones(1)
        plateau_proof = None if effects.all() else PlateauProof(plain, idle, couplings)
        if plateau_proof and plain.n_genotypes > _CREEP_GENOTYPES:
            weakest = effects.min(initial=1, where=effects > 0)
            work = int(np.clip(_CREEP_TIMES / weakest, _CREEP_WORK, _WORK))
        brief, proof = parts(plain)
        long = eqx.tree_at(lambda m: m.landscape, prepared, ByLocus.of(plain))  # Slow to compile.
        fast = (
            Sprint(brief, proof, stride, _HORIZONS[mutates], mutates, fused=fused),
            Marathon(long, proof, 64, None, mutates, hidden, plateau_proof, fused=fused),
        )
    return BasinPlan(prepared, fast, Exact(*parts(exact), 16), mutates, idle, work)


def _plan_by_rank(model: Wright, form: Ranked, mutates: bool) -> BasinPlan:
    growth, alleles = float(form.selection.growth), existing(form.alleles)
    if growth == 1 and not mutates:  # Nothing moves, just as on a flat landscape.
        mean = survey_of(form, (alleles / alleles.sum(0))[..., None])[0][0]
        tables = [np.full(k, mean / form.n_loci) for k in form.alleles]
        flat = Factors(form.n_loci, np.arange(form.n_loci)[:, None], tables)
        return plan_for(Wright(flat.like(form), selection=Truncation()), False)
    proof = None if mutates else RankProof(form)
    fast: tuple[Stepper, ...] = ()
    if isinstance(form, RankedGenotypes) and max(form.alleles) == 2 and form.n_loci > 1:
        # Only the exact stepper can prove a plateau, so where there may be one it takes over soon.
        longest = 64 if np.any(form.levels.first != form.levels.last) else _HORIZONS[False]
        safe = int(np.clip(200 / np.log10(max(growth, 2)), _RANK_STRIDE, longest))
        horizon, stride = (_HORIZONS[True], 16) if mutates else (safe, _RANK_STRIDE)
        fast = (Sprint(model, proof, stride, horizon, mutates, may_vanish=not mutates),)
    idle = _idle_loci(model, form.couplings())
    return BasinPlan(model, fast, Exact(model, proof, 2 * _RANK_STRIDE), mutates, idle, _RANK_WORK)


def _stride(form: Form, mutates: bool, on_gpu: bool) -> int:
    """The generations between early checkpoints: about as many as one checkpoint costs."""
    if isinstance(form, Table) and form.n_loci >= 8:
        return 64
    return 8 if form.n_loci <= 8 and not mutates and not on_gpu else 16


def _fused(form: Form) -> int:
    """The generations that one GPU kernel can hold, or 0 if the form is too large to unroll."""
    if not isinstance(form, Additive | Quadratic | Table):
        return 0
    terms = 3 * form.n_genotypes if isinstance(form, Table) else form.n_loci * (form.n_loci + 12)
    return 16 if terms <= 64 else 4 if terms <= 192 else 0


def _forms(form: Form) -> tuple[Form | None, Form]:
    """The form for plain floats, if they can hold the landscape, and the one for exact steps."""
    if isinstance(form, WideTable):
        exponent = form.table.exponent - form.table.exponent.max()
        if exponent.min() < -np.log2(_PLAIN_RANGE):
            return None, form
        table = Table(form.table.mantissa * 2.0**exponent)
        return table, table
    if isinstance(form, Wide):
        return form, form
    if not isinstance(form, Table) and form.n_genotypes <= FEW_GENOTYPES:
        if form.couplings() is None:
            return _forms(Table(tabulated(form).clip(min=0)))
        if form.n_genotypes <= _EXACT_TABLE_UP_TO and max(form.alleles) == 2:
            return form, _wide(tabulated(form).clip(min=0))
    if not isinstance(form, Table):
        return form, form
    plain = form if _range(form.table) <= _PLAIN_RANGE else None
    return plain, form if plain is not None and form.table.min() > 0 else _wide(form.table)


def _wide(values: np.ndarray) -> WideTable:
    mantissa, exponent = np.frexp(values)
    return WideTable(Scaled(mantissa, exponent.astype(float)))


def _range(values: np.ndarray) -> float:
    """The ratio of the largest fitness to the smallest that is not zero."""
    with np.errstate(over="ignore"):
        return max(1.0, float(values.max() / values.min(initial=np.inf, where=values > 0)))


def _idle_loci(model: Wright, couplings: np.ndarray | None) -> np.ndarray:
    alleles = existing(model.form.alleles)
    if couplings is None or couplings.any(1).all():
        return np.zeros(model.form.n_loci, bool)
    _, _, centre = survey_of(model.form, (alleles / alleles.sum(0))[..., None])
    level = abs(np.stack(centre.effects) - centre.effects[0]) <= centre.noise
    untouched = (level[..., 0] | ~alleles) & (model.mutation.gain[..., 0] == 0)
    return untouched.all(0) & ~couplings.any(1)


def _corner_effects(form: Form) -> np.ndarray:
    """By what share each binary locus changes the fitness of a few random genotypes."""
    ones = np.random.default_rng(0).integers(2, size=(form.n_loci, SURVEY_WIDTH))
    there = survey_of(form, np.stack([1.0 - ones, ones]))[2]
    change = abs(there.effects[1] - there.effects[0])
    return np.where(change > there.noise, change / (abs(there.mean).max() or 1), 0)
