import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import jax_umda

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_importing_has_no_side_effects():
    python(
        "-c",
        """if True:
        import sys, jax
        before = dict(jax.config.values)
        from jax_umda import Wright, basin_map, simulate
        assert dict(jax.config.values) == before
        assert not {"matplotlib", "xarray", "typer", "pandas", "zarr"} & set(sys.modules)
        jax.config.update("jax_num_cpu_devices", 3)  # Refused once a back end has started.
        """,
        cwd=ROOT,
    )


def test_imports_run_one_way():
    diagram = re.search(r"landscapes ← .*", (ROOT / "docs/architecture.md").read_text("utf-8"))
    order = diagram[0].split(" ← ")
    for place, folder in enumerate(order):
        for file in (ROOT / "jax_umda" / folder).rglob("*.py"):
            dots = "." * len(file.relative_to(ROOT / "jax_umda").parts)
            imported = re.findall(rf"^from {re.escape(dots)}(\w+)", file.read_text("utf-8"), re.M)
            assert set(imported) <= set(order[:place]), file


def test_every_public_name_is_listed():
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text("utf-8"))
    assert set(jax_umda.__all__) <= set(listed)


def test_help_does_not_load_jax():
    done = python("-X", "importtime", "-m", "jax_umda", "basins", "--help", cwd=ROOT)
    assert "Usage" in done.stdout
    assert not re.search(r"\| +(jax|numpy)$", done.stderr, re.M)


def test_the_command_fills_the_compilation_cache(tmp_path):
    env = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(tmp_path)}
    python("-m", "jax_umda", "simulate", "onemax:2", cwd=ROOT, env=env)
    assert any("simulate" in path.name for path in tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\(([^):#]+)[#)]", text):
        assert (page.parent / link).exists()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), {"__name__": "__main__"})
