"""Reads the parameters of users' code."""

import inspect
from annotationlib import Format, ForwardRef
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def typed_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Each is annotated with a type, which is `Any` if there is none, or none that can be found."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:
        signature = signature_of(function)
    return [
        each.replace(annotation=Any)
        if each.annotation is each.empty or isinstance(each.annotation, str | ForwardRef)
        else each
        for each in signature.parameters.values()
    ]
