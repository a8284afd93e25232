import numpy as np
from numpy.typing import NDArray

from basilar import _core
from basilar.checks.arguments import as_number, whole


def erb_space(low_hz: float, high_hz: float, num_channels: int) -> NDArray[np.float64]:
    """Ascending frequencies at equal steps of ERB number, both ends included."""
    ends = as_number("low_hz", low_hz), as_number("high_hz", high_hz)
    return np.array(_core.erb_space(*ends, whole("num_channels", num_channels, 1, 16385)))
