"""What a random sample says about the defects among the cases that nobody read."""

_RISK = 0.05


def most_defects(population: int, sampled: int, found: int, looks: int = 1) -> int:
    """An exact upper bound, at 95%, on the defects in the whole population.

    A review that may stop at any of `looks` sample sizes has as many chances to stop on a lucky
    sample, so they share the risk.
    """
    from scipy.stats import hypergeom

    totals = range(found, found + population - sampled + 1)
    chances = hypergeom.cdf(found, population, totals, sampled)
    return totals[int((chances > _RISK / looks).sum()) - 1]
