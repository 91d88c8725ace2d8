"""How the loops are compiled: on import, for one signature, and kept on disk for the next process.

Numba notices an edit only to the file of a function that it has kept. So a compiled function
calls only the functions and reads only the constants of its own file.
"""

from collections.abc import Callable
from inspect import get_annotations
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])
SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
"""The loops allocate nothing, so they need not count references. They then compile sooner too."""

# These also cast. To a type checker their results would clash with int, which compiled code allows.
int32: Any = types.int32
int64: Any = types.int64
uint16: Any = types.uint16
uint32: Any = types.uint32


def compiled(function: F) -> F:
    """Compile for the annotated types. An array's is `Annotated` with Numba's.

    Numba keeps the code beside the source or, if that is read-only, in the user's cache folder.
    """
    signature = _types_in(function)
    try:
        return _kept(function, signature)
    except (RuntimeError, OSError):
        # Neither folder can be written.
        return cast(F, njit(signature, nogil=True, **OPTIONS)(function))


def inner(function: F) -> F:
    """Mark a function that only compiled functions call."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def _lowest_bit(_context: Any, _bits: Any) -> Any:
    """Give the place of an integer's lowest set bit, in one instruction."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit


lowest_bit: Any = intrinsic(_lowest_bit)


def _kept(function: F, signature: tuple[Any, ...]) -> F:
    dispatcher = njit(cache=True, nogil=True, **OPTIONS)(function)
    try:
        dispatcher.compile(signature)
    except Exception:
        # What was kept is damaged, or names another release's types. This discards it.
        dispatcher.recompile()
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def _types_in(owner: Any) -> tuple[Any, ...]:
    return tuple(_type(hint) for name, hint in get_annotations(owner).items() if name != "return")


def _type(hint: Any) -> Any:
    if hasattr(hint, "_fields"):
        return types.BaseTuple.from_types(_types_in(hint), hint)
    return SCALARS.get(hint) or hint.__metadata__[0]
