"""Nested dicts and lists of arrays, as the bytes of an `.npz` file that holds no code."""

import hashlib
import io
import json
import zipfile
from typing import Any

import numpy as np

from ..landscapes.checks import InputError

_SHORT = 256


def pack(tree: Any) -> bytes:
    arrays: dict[str, Any] = {}

    def refer(array: np.ndarray) -> dict[str, str]:
        arrays[name := f"array{len(arrays)}"] = array
        return {"array": name}

    index, file = json.dumps(tree, default=refer), io.BytesIO()
    np.savez(file, index=np.frombuffer(index.encode(), np.uint8), **arrays)
    return file.getvalue()


def unpack(data: bytes) -> Any:
    try:
        arrays = np.load(io.BytesIO(data))
        return json.loads(
            arrays["index"].tobytes(),
            object_hook=lambda node: arrays[node["array"]] if "array" in node else node,
        )
    except (zipfile.BadZipFile, EOFError, LookupError, ValueError, NotImplementedError) as error:
        raise InputError("it is damaged, or was not written by jax-umda.") from error


def outline(tree: Any) -> Any:
    """`tree` as plain JSON, in which a long array is known by its shape and its digest."""

    def brief(array: np.ndarray) -> Any:
        if array.size <= _SHORT:
            return array.tolist()
        digest = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
        return {"shape": array.shape, "sha256": digest}

    return json.loads(json.dumps(tree, default=brief))
