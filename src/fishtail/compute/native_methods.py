"""A method that only stores its arguments, compiled to CPython's own calling convention.

Most programs call `drive` for each car on each tick, which in Python costs more than the car's physics.
The compiled method takes the plain calls, and hands any other to the Python method, which also raises every
error. It uses CPython only through its C functions, and knows nothing of how objects are laid out.
"""

import ctypes
import inspect
import math
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

from fishtail.compute.kernels import c_function, kernel
from fishtail.compute.records import Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])

_MOST_NUMBERS = 8
# The words of a port. The numbers of a call follow them, until all are known to be good.
_REVISION, _REVISION_CELL, _FIRST_ROW, _SECOND_ROW, _NUMBERS = range(5)
# The words of a method's context. Each parameter's name and default follow them.
_FALLBACK, _PORT_NAME, _COUNT, _LOWEST, _HIGHEST, _WIDTH, _PARAMETERS = range(7)
_FAST_CALL_WITH_KEYWORDS = 0x82
_WORD = types.int64


class Port:
    """Where one object's numbers go: two rows, for as long as a revision lasts."""

    __slots__ = ("_kept", "_words", "address")

    def __init__(self, revision: Ints) -> None:
        self._words = np.zeros(_NUMBERS + _MOST_NUMBERS, np.int64)
        self._kept: list[Ints | Floats] = [revision]
        self._words[:_FIRST_ROW] = -1, revision.ctypes.data
        self.address: int = self._words.ctypes.data

    def open(self, first: Floats, second: Floats) -> None:
        """For the present revision."""
        self._kept[1:] = first, second
        self._words[_REVISION], self._words[_FIRST_ROW:_NUMBERS] = (
            self._kept[0][0],
            (first.ctypes.data, second.ctypes.data),
        )


def _c_function(name: str, result: Any, arguments: int) -> Any:
    return types.ExternalFunction(name, result(*[_WORD] * arguments))


_get_attribute = _c_function("PyObject_GetAttr", _WORD, 2)
_as_address = _c_function("PyLong_AsLongLong", _WORD, 1)
_as_float = _c_function("PyFloat_AsDouble", types.float64, 1)
_bytes_of = _c_function("PyBytes_AsString", _WORD, 1)
_size_of = _c_function("PyTuple_Size", _WORD, 1)
_item_of = _c_function("PyTuple_GetItem", _WORD, 2)
_hold = _c_function("Py_IncRef", types.void, 1)
_release = _c_function("Py_DecRef", types.void, 1)
_error = _c_function("PyErr_Occurred", _WORD, 0)
_clear_error = _c_function("PyErr_Clear", types.void, 0)
_call = _c_function("PyObject_Vectorcall", _WORD, 4)


def _pointer_to(kind: Any) -> Any:
    def pointer(context: Any, address: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

        return types.CPointer(kind)(_WORD), lower

    return intrinsic(pointer)


_words_at, _floats_at = _pointer_to(_WORD), _pointer_to(types.float64)


@kernel
def _store(context: int, arguments: int, positional: int, keywords: int) -> bool:
    """Return whether the call was a plain one. An error may be left set if not."""
    words, given, count = _words_at(context), _words_at(arguments), _words_at(context)[_COUNT]
    holder = _get_attribute(given[0], words[_PORT_NAME]) if 0 < positional <= count + 1 else 0
    if not holder:
        return False
    address = _as_address(holder)
    _release(holder)
    port, numbers, defaults = _words_at(address), _floats_at(address + 8 * _NUMBERS), _floats_at(context)
    for i in range(count):
        numbers[i] = defaults[_PARAMETERS + 3 * i + 2]
    for place in range(1, positional + (_size_of(keywords) if keywords else 0)):
        i = place - 1
        if place >= positional:
            name, i = _item_of(keywords, place - positional), positional - 1
            while i < count and words[_PARAMETERS + 3 * i] != name:
                i += 1
        if i == count:
            return False
        if given[place] != words[_PARAMETERS + 3 * i + 1]:
            numbers[i] = _as_float(given[place])
            if not abs(numbers[i]) < math.inf or (numbers[i] == -1.0 and _error()):
                return False
            is_listed = words[_LOWEST] <= numbers[i] <= words[_HIGHEST] and numbers[i] == int(numbers[i])
            if i == count - 1 and not is_listed:
                return False
    if port[_REVISION] != _words_at(port[_REVISION_CELL])[0]:
        return False
    for i in range(count):
        _floats_at(port[_FIRST_ROW])[i] = _floats_at(port[_SECOND_ROW])[i] = numbers[i]
    for i in range(count, words[_WIDTH]):
        _floats_at(port[_FIRST_ROW])[i] = _floats_at(port[_SECOND_ROW])[i] = 0.0
    return True


@c_function(_WORD, _WORD, _WORD, _WORD, _WORD)
def _method(holder: int, arguments: int, positional: int, keywords: int) -> int:
    context = _bytes_of(holder)
    words = _words_at(context)
    if not _store(context, arguments, positional, keywords):
        _clear_error()
        return int(_call(words[_FALLBACK], arguments, positional, keywords))
    none = words[_PARAMETERS + 3 * words[_COUNT] - 2]
    _hold(none)
    return int(none)


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def storing_method(port_name: str, last_number: float, last_range: range, width: int) -> Callable[[F], F]:
    """Compile a method that stores a float for each parameter, through the port at the attribute `port_name`.

    Its parameters all have defaults. The last one's is None, which is stored as `last_number`. Any other
    value of it must be a whole number in `last_range`. Zeros fill the row to `width`, and a call with any
    keyword-only argument is left to the Python method.
    """

    def compile_method(method: F) -> F:
        _, *every = inspect.signature(method).parameters.values()
        parameters = [each for each in every if each.kind != each.KEYWORD_ONLY]
        names = [sys.intern(each) for each in (port_name, *(each.name for each in parameters))]
        numbers = np.array([*(each.default for each in parameters[:-1]), last_number], float).view(np.int64)
        words = [id(method), id(names[0]), len(parameters), last_range[0], last_range[-1], width]
        for name, parameter, number in zip(names[1:], parameters, numbers.tolist(), strict=True):
            words += id(name), id(parameter.default), number
        listed = str(inspect.Signature([each.replace(annotation=each.empty) for each in every]))[1:-1]
        doc = f"{method.__name__}($module, self, {listed})\n--\n\n{inspect.getdoc(method)}"
        definition = _MethodDefinition(
            method.__name__.encode(), _method.address, _FAST_CALL_WITH_KEYWORDS, doc.encode()
        )
        api, thing = ctypes.PyDLL(ctypes.pythonapi._name, handle=ctypes.pythonapi._handle), ctypes.py_object
        api.PyCFunction_NewEx.restype = api.PyInstanceMethod_New.restype = thing
        # It lasts as long as the process, and so must all that its context points at.
        api.Py_IncRef(thing((method, names, definition, _method)))
        context = np.array(words, np.int64).tobytes()
        function = api.PyCFunction_NewEx(ctypes.byref(definition), thing(context), thing(method.__module__))
        return cast(F, api.PyInstanceMethod_New(thing(function)))

    return compile_method
