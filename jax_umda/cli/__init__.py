"""The `jax-umda` command. Nothing here loads JAX until a command runs, so `--help` is quick."""
