"""Writes an ONNX graph's weights to a file beside it, from which they can be mapped."""

from typing import IO, Any

from numpy.typing import NDArray
from onnx import TensorProto, helper


def append(
    weights: IO[bytes], location: str, alignment: int, name: str, array: NDArray[Any]
) -> TensorProto:
    """The constant that points to the array. `location` is the name of the file `weights`."""
    weights.write(bytes(-weights.tell() % alignment))
    place = {"location": location, "offset": weights.tell(), "length": array.nbytes}
    weights.write(array.tobytes())
    tensor = TensorProto(
        name=name,
        dims=array.shape,
        data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
        data_location=TensorProto.EXTERNAL,
    )
    for key, value in place.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor
