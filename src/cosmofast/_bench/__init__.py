"""The jobs that `cosmofast bench` and the repository's benchmarks time. They use public names only."""
