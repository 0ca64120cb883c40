"""Runs a guardrail plugin, and stands in for what such plugins use of the dataiku package."""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from concurrent.futures import Future
from typing import Any

from handrail_worker import (
    ON_FORGET,
    OPERATIONS,
    Call,
    ContractError,
    HostError,
    current,
    for_the_record,
    load_file,
    stand_in,
)


class BaseGuardrail:
    def set_config(self, config: dict[str, Any], plugin_config: dict[str, Any]) -> Any:
        self.config, self.plugin_config = config, plugin_config

    def process(self, input: dict[str, Any], trace: Span) -> dict[str, Any] | None:
        raise NotImplementedError("the guardrail has no process method")


class Span:
    """A step of the request's trace. It is recorded when it ends, or else when process() does."""

    def __init__(self, call: Call, name: str, unended: list[Span]) -> None:
        self._call, self.name, self._unended = call, name, unended
        self._began = time.time()
        self.attributes: dict[str, Any] = {}
        self.inputs: dict[str, Any] = {}
        self.outputs: dict[str, Any] = {}

    def subspan(self, name: str) -> Span:
        span = Span(self._call, str(name), self._unended)
        self._unended.append(span)
        return span

    event = subspan

    def append_trace(self, trace: object) -> None:
        """Do nothing: each call to a model is in the trace already."""

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "attributes": self.attributes, "inputs": self.inputs, "outputs": self.outputs}

    def begin(self, milliseconds: float) -> None:
        self._began = milliseconds / 1000

    def end(self, milliseconds: float, error: str = "") -> None:
        if self in self._unended:
            self._unended.remove(self)
            sides = {"inputs": self.inputs, "outputs": self.outputs}
            attributes = for_the_record({**self.attributes, **{k: v for k, v in sides.items() if v}})
            seconds = milliseconds / 1000 - self._began
            self._call.send(b"step", {"name": self.name, "seconds": seconds, "error": error, "attributes": attributes})

    def __enter__(self) -> Span:
        self._began = time.time()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.end(time.time() * 1000, kind.__name__ if kind else "")


class Response:
    def __init__(self, asked: Future[Any]) -> None:
        self.trace: dict[str, Any] = {}
        self._raw: dict[str, Any]
        try:
            reply = asked.result()
        except HostError as error:
            reply, self._raw = {}, {"ok": False, "errorMessage": str(error)}
        else:
            self._raw = {"ok": True, "text": reply["text"]}
        self.success: bool = self._raw["ok"]
        read, written = reply.get("input_tokens", 0), reply.get("output_tokens", 0)
        self.total_usage = {
            "promptTokens": read,
            "completionTokens": written,
            "totalTokens": read + written,
            "estimatedCost": 0.0,
        }

    @property
    def text(self) -> str:
        if not self.success:
            raise HostError(self._raw["errorMessage"])
        return str(self._raw["text"])

    @property
    def json(self) -> Any:
        return json.loads(self.text)


class Completion:
    def __init__(self, llm: LLM, settings: dict[str, Any]) -> None:
        self._llm, self.settings, self._json = llm, settings, False
        self.cq: dict[str, Any] = {"messages": []}
        # A thread of the plugin's own has no current call.
        self._made_in = current.get(None)

    def with_message(self, message: str, role: str = "user") -> Completion:
        self.cq["messages"].append({"role": role, "content": message})
        return self

    def with_json_output(self, *_: object, **__: object) -> Completion:
        self._json = True
        return self

    def start(self) -> Future[Any]:
        question = {
            "model": self._llm.llm_id,
            "messages": self.cq["messages"],
            "temperature": self.settings.get("temperature"),
            "max_tokens": self.settings.get("maxOutputTokens"),
            "stop": self.settings.get("stopSequences"),
            "json": self._json,
        }
        call = current.get(None) or self._made_in or self._llm.made_in
        if call is None:
            raise HostError("call get_llm in process(), not on another thread")
        return call.ask("model", question)

    def execute(self) -> Response:
        return Response(self.start())


class Batch:
    def __init__(self, llm: LLM) -> None:
        self._llm = llm
        self.settings: dict[str, Any] = {}
        self.queries: list[Completion] = []
        self.responses: list[Response] = []

    def new_completion(self) -> Completion:
        self.queries.append(Completion(self._llm, self.settings))
        return self.queries[-1]

    def execute(self) -> Batch:
        started = [query.start() for query in self.queries]
        self.responses = [Response(asked) for asked in started]
        return self


class LLM:
    def __init__(self, llm_id: str) -> None:
        self.llm_id, self.made_in = llm_id, current.get(None)

    def new_completion(self) -> Completion:
        return Completion(self, {})

    def new_completions(self) -> Batch:
        return Batch(self)


class Client:
    """Both the API client and its one project."""

    def get_default_project(self) -> Client:
        return self

    def get_project(self, _key: str) -> Client:
        return self

    def get_llm(self, llm_id: str) -> LLM:
        return LLM(llm_id)


class Instance:
    """A guardrail, and what is known of its part in a request."""

    __slots__ = ("answered", "guardrail", "path", "settings", "sound")

    def __init__(self, path: str) -> None:
        self.path, self.settings, self.answered = path, "", False
        self.guardrail = (_classes.get(path) or _class_in(path))()
        # False while its code runs, and for good if that raises.
        self.sound = True


_classes: dict[str, type[BaseGuardrail]] = {}
_loading = threading.Lock()
# The instances that no request is using, if the plugin's entry says to reuse them.
_idle: list[Instance] = []
_choosing = threading.Lock()


def _rest(instances: list[Instance]) -> None:
    with _choosing:
        _idle.extend(instance for instance in instances if instance.sound)


def _absent(name: str) -> Any:
    raise AttributeError(f"Handrail's stand-in for dataiku has no {name}; docs/plugins.md lists what it has")


def _load_plugin(call: Call) -> None:
    args = call.args()
    sys.path.insert(0, os.path.join(args["dir"], "python-lib"))
    if args["reuse"]:
        ON_FORGET.append(_rest)
    stand_in(
        {
            "dataiku": {"api_client": Client, "__getattr__": _absent},
            "dataiku.llm": {},
            "dataiku.llm.guardrails": {"BaseGuardrail": BaseGuardrail},
            "dataiku.llm.tracing": {"SpanBuilder": Span},
        }
    )


def _class_in(path: str) -> type[BaseGuardrail]:
    with _loading:
        if path not in _classes:
            module = load_file("guardrail_" + os.path.basename(os.path.dirname(path)), path)
            found = {
                value for value in vars(module).values() if isinstance(value, type) and issubclass(value, BaseGuardrail)
            }
            # A base class may have been imported or defined beside it.
            leaves = [c for c in found if not any(c in other.__mro__[1:] for other in found)]
            if len(leaves) != 1 or leaves == [BaseGuardrail]:
                raise ContractError(f"{path} must define one subclass of BaseGuardrail")
            _classes[path] = leaves[0]
        return _classes[path]


def _unused(path: str, settings: str) -> Instance:
    if _idle:
        with _choosing:
            if idle := [instance for instance in _idle if instance.path == path]:
                chosen = next((instance for instance in idle if instance.settings == settings), idle[0])
                _idle.remove(chosen)
                return chosen
    return Instance(path)


def _instance(call: Call, rail: dict[str, Any], answering: bool) -> Instance:
    """Return the request's instance for a rail: the one that saw the query, if there is one."""
    path, settings = rail["path"], rail["settings"]
    kept: list[Instance] = [k for k in call.session if k.path == path]
    fitting = [k for k in kept if k.settings == settings] or [k for k in kept if answering and not k.answered]
    if fitting:
        instance = fitting[0]
    else:
        instance = _unused(path, settings)
        call.session.append(instance)
    instance.answered = answering
    if instance.settings != settings:
        sound, instance.sound, instance.settings = instance.sound, False, ""
        call.finish(instance.guardrail.set_config(*json.loads(settings)))
        instance.sound, instance.settings = sound, settings
    return instance


def _import(call: Call) -> None:
    _class_in(call.args())


def _configure(call: Call) -> float:
    """Make an instance, and return how many seconds that took."""
    began = time.perf_counter()
    _instance(call, call.args(), False)
    for forget in ON_FORGET:
        forget(call.session)
    return time.perf_counter() - began


def _run(call: Call, rail: dict[str, Any], given: dict[str, Any], answering: bool) -> Any:
    unended: list[Span] = []
    trace, instance = Span(call, rail["name"], unended), _instance(call, rail, answering)
    sound, instance.sound = instance.sound, False
    try:
        returned = call.finish(instance.guardrail.process(given, trace))
    finally:
        if trace.attributes or trace.inputs or trace.outputs:
            unended.append(trace)
        for span in list(unended):
            span.end(time.time() * 1000)
    instance.sound = sound
    return returned


def _is_verdict(key: str, value: Any) -> bool:
    """Tell a verdict by its shape, since one under a misspelt key must not pass the text."""
    return key == "action" or (isinstance(value, dict) and value.get("action", "PASS") != "PASS")


def _process(call: Call) -> dict[str, Any] | None:
    """Run process(), and return only what it changed."""
    rail, given = call.args()
    text = given.get("completionResponse", {}).get("text")
    answering = text is not None
    returned = _run(call, rail, given, answering)

    own, other = "queryGuardrailResponse", "responseGuardrailResponse"
    if answering:
        own, other = other, own
    if returned is not None and returned is not given:
        known = (own, other, "completionQuery", "completionResponse")
        if not isinstance(returned, dict) or not any(key in returned for key in known):
            raise ContractError("process() must return the input that it was given")
        given = {**given, **returned}
    misplaced = any(_is_verdict(key, value) for key, value in given.items() if key != own)
    if misplaced or given.get(other) not in (None, {"action": "PASS"}):
        raise ContractError(f"the verdict belongs in input[{own!r}]")
    try:
        changes: dict[str, Any] = {}
        if (answering or "completionResponse" in given) and (said := given["completionResponse"]["text"]) != text:
            if not isinstance(said, str):
                raise ContractError("completionResponse.text must be a string")
            changes["text"] = said
        messages = given["completionQuery"]["messages"]
        if not answering and messages != call.args()[1]["completionQuery"]["messages"]:
            changes["messages"] = list(messages)
    except (KeyError, TypeError) as error:
        raise ContractError("process() removed or replaced a part of its input") from error
    if given.get(own) is None:
        return {**changes, "verdict": {"action": "PASS"}} if changes else None
    return {**changes, "verdict": for_the_record(given[own])}


OPERATIONS.update({b"load_plugin": _load_plugin, b"import": _import, b"configure": _configure, b"process": _process})
