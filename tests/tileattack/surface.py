"""Describe the public surface as JSON data. `scripts/keep-database` saves it for each release."""

import inspect
import json
from dataclasses import fields, is_dataclass
from importlib import import_module
from pkgutil import resolve_name

import typer

LIBRARY_NAMES = {
    "spans": "Span Sentence Document Parse InputError Notices from_brackets to_brackets",
    "spans.formats": "read write Source",
    "aggregation": "aggregate aggregate_table SpanModel Silver AnnotatorRates dawid_skene Consensus "
    "weighted_vote Verdict",
    "aggregation.agreement": "measure Agreement Estimate alpha unitizing_alpha Alpha",
    "aggregation.adaptive": "Standing.of priority is_confident forecast Point f1_range Range",
    "detectors": "load train Detector Report",
}


def routes(patterns=None, prefix=""):
    from django.urls import URLResolver, get_resolver

    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern)


def commands():
    """Each command's arguments and options. A required one is marked with "!"."""
    from tileattack.cli import app

    return {
        name: sorted(
            ("ARGUMENT" if each.param_type_name == "argument" else flag) + "!" * each.required
            for each in command.params
            for flag in [*each.opts, *each.secondary_opts]
        )
        for name, command in typer.main.get_command(app).commands.items()
    }


def api_operations():
    """Each operation's parameters, and the fields of each schema."""
    from research.api import api

    described = api.get_openapi_schema()
    operations = {
        f"{method.upper()} {path}": sorted(each["name"] for each in operation.get("parameters", ()))
        for path, methods in described["paths"].items()
        for method, operation in methods.items()
    }
    schemas = described["components"]["schemas"]
    return operations | {name: sorted(schema["properties"]) for name, schema in schemas.items()}


def parameters(function):
    """[name, kind, whether it is required] for each parameter, in order."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # An exception class has no signature of its own.
        return []
    return [[each.name, each.kind.name, each.default is each.empty] for each in found]


def attributes(cls):
    """The public attributes that the project's own classes define."""
    ours = [base for base in cls.__mro__ if base.__module__ not in ("builtins", "typing")]
    names = {name for base in ours for name in vars(base)}
    names.update(each.name for each in (fields(cls) if is_dataclass(cls) else ()))
    return sorted(name for name in names if not name.startswith("_"))


def libraries():
    """The parameters of each public function, class and method. Any other attribute has none."""
    found = {}
    for module, names in LIBRARY_NAMES.items():
        for name in names.split():
            thing = resolve_name(f"{module}:{name}")
            found[f"{module}:{name}"] = parameters(thing)
            for attribute in attributes(thing) if inspect.isclass(thing) else ():
                member = getattr(thing, attribute, None)
                found[f"{module}:{name}.{attribute}"] = parameters(member) if callable(member) else []
    return found


def describe():
    from django.apps import apps

    from tileattack.celery import app

    app.loader.import_default_modules()
    from corpora import kinds

    labels = [
        "corpora",
        "research",
        *(type(kind).__module__.partition(".")[0] for kind in kinds.registered.values()),
    ]
    models = [
        (label, model.__name__) for label in labels for model in apps.get_app_config(label).get_models()
    ]
    return {
        "commands": commands(),
        "routes": sorted(set(routes())),
        "api": api_operations(),
        "libraries": libraries(),
        "models": sorted(
            f"{label}.models.{name}"
            for label, name in models
            if hasattr(import_module(f"{label}.models"), name)
        ),
        "celery_tasks": sorted(name for name in app.tasks if not name.startswith("celery.")),
    }


def as_json():
    """One line for each entry, so that two releases can be compared."""

    def lines(part):
        if isinstance(part, list):
            return "[\n" + ",\n".join(f"  {json.dumps(each)}" for each in part) + "\n ]"
        return "{\n" + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in part.items()) + "\n }"

    return "{\n" + ",\n".join(f' "{name}": {lines(part)}' for name, part in describe().items()) + "\n}"
