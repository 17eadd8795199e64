"""A basin map, in memory or in a store, as text or JSON."""

from typing import Any

import jax_umda as ju

from .output import commonest, counted, point_text, print_json, print_table, rows_of

_FIELDS = ("point", "genotype", "kind", "fitness", "eigenvalues", "period", "count", "fraction")
_TOTALS = ("count", "unfinished", "invalid", "not_computed", "device")


def report(found: ju.BasinMap, as_json: bool) -> None:
    if as_json:
        print_json(_record(found))
    else:
        _print_summary(found)


def report_store(found: ju.cluster.StoredMap, as_json: bool) -> None:
    if as_json:
        state = {name: getattr(found, name) for name in ("finished", "tiles", "tiles_done")}
        print_json(_record(found) | state | found.header)
        return
    tiles = counted(found.tiles, "tile")
    if found.finished:
        print(f"{found.path} is finished: {tiles}.")
    else:
        print(f"{found.path} is not finished: it has {found.tiles_done:,} of {tiles}.")
    if found.tiles_done:
        _print_summary(found)


def _record(found: ju.BasinMap) -> dict[str, Any]:
    totals = {name: getattr(found, name) for name in _TOTALS}
    return {"attractors": rows_of(found.attractors, (*_FIELDS, "interval")), **totals}


def _print_summary(found: ju.BasinMap) -> None:
    every = found.attractors
    shown = every[commonest(every.count)]
    columns = {
        "genotype": shown.genotype.tolist(),
        "kind": shown.kind.tolist(),
        "fitness": [f"{fitness:.6g}" for fitness in shown.fitness],
        "share": [f"{share:.4%}" for share in shown.fraction],
    }
    if shown.interval is not None:
        columns["95% interval"] = [f"{low:.2%} to {high:.2%}" for low, high in shown.interval]
    columns["top |eigenvalue|"] = [f"{abs(values[-1]):.4f}" for values in shown.eigenvalues]
    if ((shown.point > 0) & (shown.point < 1)).any():
        columns["point"] = [point_text(point) for point in shown.point]

    starts = counted(found.count - found.not_computed, "start")
    print(f"{counted(len(every), 'attractor')} from {starts}, on {found.device}\n")
    numeric = "fitness", "share", "95% interval", "top |eigenvalue|"
    print_table(list(columns), zip(*columns.values(), strict=True), numeric)
    if len(every) > len(shown):
        print(f"\nThese are the {len(shown)} commonest; --json lists all.")
    if found.unfinished:
        print(f"\nUnfinished: {found.unfinished:,}. No limit was established; see --max-steps.")
    if found.invalid:
        print(f"\nInvalid: {found.invalid:,}. W was 0, a fitness negative, or p left the cube.")
    if found.not_computed:
        print(f"\nNot computed yet: {found.not_computed:,}. Shares are of all starts.")
