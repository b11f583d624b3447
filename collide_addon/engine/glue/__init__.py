"""The kernels of glue: chunks of pieces as one body, their pairs, and the stresses in them."""
