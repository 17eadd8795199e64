"""Both papers, made again through the public names of jax-umda."""
