"""What code can tell about a text without the model."""

from collections.abc import Mapping

# By name. A head is fitted to these names, in this order.
Checks = Mapping[str, float]
