"""Stands in for your simulator: a PI controller steps a heater that has a lag and a dead time.

It prints the integral of the squared error last, and fails if the loop runs away.
"""

import argparse
import sys

LAG, DEAD_TIME, DURATION, STEP = 5.0, 1.0, 40.0, 0.01  # seconds
RUNAWAY = 1e3


def squared_error(gain: float, reset: float) -> float:
    powers = [0.0] * round(DEAD_TIME / STEP)
    temperature = integral = total = 0.0
    for step in range(round(DURATION / STEP)):
        error = 1 - temperature
        if abs(error) > RUNAWAY:
            sys.exit("the loop is unstable")
        integral += error * STEP
        total += error**2 * STEP
        powers.append(gain * (error + integral / reset))
        temperature += (powers[step] - temperature) * STEP / LAG
    return total


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gain", type=float, required=True)
    parser.add_argument("--reset", type=float, required=True, help="the integral time")
    print("squared error:", squared_error(**vars(parser.parse_args())))
