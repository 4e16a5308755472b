"""What a set of cases can detect, and how many would settle a doubt."""

from math import ceil, floor, hypot, log2, log10, sqrt
from statistics import NormalDist

from rag_eval_pipeline.stats.estimates import Estimate, Z
from rag_eval_pipeline.stats.significance import ALPHA, ROUNDING, critical_z

_Z_POWER = NormalDist().inv_cdf(0.8)


def detectable_drop(
    change: Estimate, size: float, *, bounded: bool, alpha: float = ALPHA
) -> float | None:
    """The smallest drop that would be significant four times in five; None if none would be.

    `size` is the effective number of cases. A bounded score's drop is taken to come from cases
    that fail outright, which adds their variance to the noise around the change seen.
    """
    if change.ci is None:
        return None
    z = critical_z(alpha) + _Z_POWER
    if not bounded:
        return z * hypot(change.error, change.padding)
    seen = abs(change.value)
    noise = max(0.0, change.error**2 - seen * (1 - seen) / size)
    # The positive root of drop² = z² (noise + drop (1 - drop) / size).
    a, b = 1 + z**2 / size, z**2 / size
    by_variance = (b + sqrt(b * b + 4 * a * z**2 * noise)) / (2 * a)
    fewest_failures = floor(log2(2 / alpha)) + 1  # that an exact test can find significant
    drop = max(by_variance, z * change.error, fewest_failures / size)
    return drop if drop <= 1 else None


def cases_to_confirm(change: Estimate, cases: int, alpha: float = ALPHA) -> int:
    """About how many cases would make this change significant, four times in five."""
    z = critical_z(alpha) + _Z_POWER
    return _roughly(max(cases * (z * change.error / change.value) ** 2, z**2, 1.5 * cases))


def cases_to_rule_out(change: Estimate, cases: int, room: float) -> int | None:
    """About how many cases would narrow the interval to `room` on each side of the change."""
    if room <= ROUNDING or change.ci is None:
        return None
    # With m times the cases the variance is error² / m + padding² / m²; this solves for m.
    allowed = (room / Z) ** 2
    times = (
        (change.error**2 + sqrt(change.error**4 + 4 * allowed * change.padding**2)) / allowed / 2
    )
    return _roughly(max(cases * times, cases + 1))


def _roughly(count: float) -> int:
    """Rounded up to two digits, which is all that such a forecast is good for."""
    step = int(10 ** max(0, floor(log10(count)) - 1))
    return ceil(count / step) * step
