"""Task functions, in a module that worker processes can import."""

import os
import time

import numpy as np
from threadpoolctl import threadpool_info


def square(x):
    return {"square": np.int64(x) ** 2, "list": np.arange(2)}


def inverse(x):
    return 1 / x


def die():
    time.sleep(0.2)
    os._exit(1)


def n_threads():
    return max(pool["num_threads"] for pool in threadpool_info())


def process_id(**_):
    return os.getpid()


def append(basket, x):
    basket.append(x)
    return basket
