"""Times stridepack beside other libraries, in one process. See bench/README.md."""

from typing import Any

import numpy as np

Case = dict[str, Any]
Arrays = list[np.ndarray]
