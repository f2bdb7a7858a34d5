"""Plain NumPy references, which share no code with the product."""

import numpy as np

LOW = np.uint64(0xFFFFFFFF)
HALF = np.uint64(32)


def philox(counter, seed):
    a, b, c, d = (np.asarray(word, np.uint64) for word in counter)
    for round_ in range(10):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        low = np.uint64((seed + round_ * 0x9E3779B9) % 2**32)
        high = np.uint64(((seed >> 32) + round_ * 0xBB67AE85) % 2**32)
        a, b, c, d = (
            (second >> HALF) ^ b ^ low,
            second & LOW,
            (first >> HALF) ^ d ^ high,
            first & LOW,
        )
    return a, b, c, d


def uniforms(seed, iteration, shape, real):
    particle, coordinate = np.indices(shape)
    zeros = np.zeros(shape, int)
    a, b, c, d = philox((coordinate // 2, particle, zeros + iteration, zeros), seed)
    kept = 24 if real == np.float32 else 31
    words = np.where(coordinate % 2, c, a), np.where(coordinate % 2, d, b)
    return [((word >> np.uint64(32 - kept)) / 2.0**kept).astype(real) for word in words]


def classic(cost, low, high, shape, seed, iterations, real):
    """Textbook PSO. Gives the best cost after each iteration, and the best point."""
    low, high = real(low), real(high)
    here, there = (low + u * (high - low) for u in uniforms(seed, 0, shape, real))
    position, previous = np.clip(here, low, high), here - (there - here) * real(0.5)
    own, own_cost = position.copy(), np.full(shape[0], np.inf)
    leader, best, trace = None, np.inf, []
    for iteration in range(iterations + 1):
        if iteration:
            first, second = uniforms(seed, iteration, shape, real)
            velocity = np.where((position > low) & (position < high), position - previous, real(0))
            velocity = (
                real(0.7298) * velocity
                + real(1.49618) * first * (own - position)
                + real(1.49618) * second * (leader - position)
            )
            position, previous = np.clip(position + velocity, low, high), position
        costs = cost(position)
        better = costs < own_cost
        own[better], own_cost[better] = position[better], costs[better]
        if costs.min() < best:
            best, leader = costs.min(), position[costs.argmin()].copy()
        trace.append(float(best))
    return trace, leader.tolist()


def index(x):
    return np.arange(1, x.shape[1] + 1)


def levy(x):
    w = 1 + (x - 1) / 4
    middle = (w[:, :-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:, :-1] + 1) ** 2)
    last = (w[:, -1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[:, -1]) ** 2)
    return np.sin(np.pi * w[:, 0]) ** 2 + middle.sum(1) + last


def ackley(x):
    waves = np.cos(2 * np.pi * x).mean(1)
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(1))) - np.exp(waves)


def zakharov(x):
    slope = (index(x) * x).sum(1) / 2
    return (x**2).sum(1) + slope**2 + slope**4


BUILTINS = {
    "ackley": ackley,
    "griewank": lambda x: 1 + (x**2).sum(1) / 4000 - np.cos(x / np.sqrt(index(x))).prod(1),
    "levy": levy,
    "michalewicz": lambda x: -(np.sin(x) * np.sin(index(x) * x**2 / np.pi) ** 20).sum(1),
    "rastrigin": lambda x: (10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum(1),
    "rosenbrock": lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1),
    "schwefel": lambda x: (418.9828872724338 - x * np.sin(np.sqrt(abs(x)))).sum(1),
    "sphere": lambda x: (x**2).sum(1),
    "styblinski_tang": lambda x: (x**4 - 16 * x**2 + 5 * x).sum(1) / 2,
    "zakharov": zakharov,
}
