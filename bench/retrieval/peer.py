"""Prints the median CPU seconds of numpy's product of a matrix and a vector, in float32."""

import statistics
import sys
import time

import numpy as np


def main(rows: int, width: int, runs: int) -> None:
    random = np.random.default_rng(1)
    matrix = random.random((rows, width), dtype=np.float32)
    query = random.random(width, dtype=np.float32)
    times = []
    for _ in range(runs):
        start = time.process_time()
        np.matmul(matrix, query)
        times.append(time.process_time() - start)
    print(statistics.median(times))


main(*map(int, sys.argv[1:]))
