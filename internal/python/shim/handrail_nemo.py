"""Runs a config's actions.py and config.py, and stands in for what they use of nemoguardrails."""

from __future__ import annotations

import asyncio
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast

from handrail_worker import FIELDS_READ, OPERATIONS, Call, ContractError, HostError, current, load_file, stand_in

T = TypeVar("T")


def action(is_system_action: bool = False, name: str | None = None, **_: object) -> Callable[[T], T]:
    def mark(target: T) -> T:
        function: Any = getattr(target, "__func__", target)
        own_name = name or function.__name__
        function.action_meta = {"name": own_name, "is_system_action": is_system_action}
        return target

    if callable(is_system_action):
        raise ContractError("write @action(), with brackets")
    return mark


@dataclass
class ActionResult:
    return_value: Any = None
    events: list[dict[str, Any]] | None = None
    context_updates: dict[str, Any] | None = field(default_factory=dict)


class TransformTarget(str, Enum):
    USER_MESSAGE = "user_message"
    BOT_MESSAGE = "bot_message"
    RELEVANT_CHUNKS = "relevant_chunks"


@dataclass
class RailOutcome:
    is_blocked: bool = False
    transform_text: dict[str, str] = field(default_factory=dict)
    reason: str | None = None
    metadata: dict[str, Any] | None = field(default_factory=dict)

    @property
    def is_transform(self) -> bool:
        return bool(self.transform_text)

    @classmethod
    def allow(cls, **more: Any) -> RailOutcome:
        return cls(**more)

    @classmethod
    def block(cls, **more: Any) -> RailOutcome:
        return cls(True, **more)

    failure = block

    @classmethod
    def transform(cls, rewrites: Iterable[tuple[str, str]], **more: Any) -> RailOutcome:
        return cls(False, {TransformTarget(name).value: text for name, text in rewrites}, **more)


class Settings(dict[str, Any]):
    """A mapping of the config whose keys are attributes too. One that is missing is None."""

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key in ("model_dump", "tolist", "isoformat"):
            raise AttributeError(key)
        return self.get(key)


def _settings(value: Any) -> Any:
    if isinstance(value, dict):
        return Settings({key: _settings(item) for key, item in value.items()})
    return [_settings(item) for item in value] if isinstance(value, list) else value


class Reply(str):
    """A model's reply. Older actions take it for a string, and newer ones read its content."""

    @property
    def content(self) -> str:
        return str(self)


_overrides: ContextVar[dict[str, Any] | None] = ContextVar("overrides", default=None)
_BODY_KEYS = ("response_format", "top_p", "seed", "frequency_penalty", "presence_penalty", "reasoning_effort")
_ROLES = {"bot": "assistant", "ai": "assistant", "human": "user", "developer": "system"}


def _ask(what: str, **args: Any) -> Future[Any]:
    call = current.get(None)
    if call is None:
        raise HostError("this thread belongs to no request; use asyncio.to_thread")
    return call.ask(what, args)


def _message(given: Any) -> dict[str, Any]:
    if isinstance(given, tuple):
        given = {"role": given[0], "content": given[1]}
    fields = given if isinstance(given, dict) else vars(given)
    role = fields.get("role") or fields.get("type")
    return {"role": _ROLES.get(role or "", role), "content": fields.get("content")}


class LLM:
    """One of the config's models, by type."""

    def __init__(self, model_type: str) -> None:
        self._type = model_type

    def _start(self, prompt: Any, given: dict[str, Any]) -> Future[Any]:
        messages = [("user", prompt)] if isinstance(prompt, str) else prompt
        given = {**(_overrides.get() or {}), **given}
        known = {key: given.get(key) for key in ("temperature", "max_tokens", "stop")}
        known["params"] = {key: given[key] for key in _BODY_KEYS if key in given}
        return _ask("model", model=self._type, messages=[_message(m) for m in messages], **known)

    def invoke(self, prompt: Any, **params: Any) -> Reply:
        return Reply(self._start(prompt, params).result()["text"])

    async def ainvoke(self, prompt: Any, **params: Any) -> Reply:
        return Reply((await asyncio.wrap_future(self._start(prompt, params)))["text"])

    __call__ = predict = invoke
    generate_async = apredict = ainvoke


async def llm_call(llm: Any, prompt: Any, *_: object, **more: Any) -> Reply:
    params = {"stop": more.get("stop"), **(more.get("llm_params") or {})}
    reply = await llm.ainvoke(prompt, **params)
    return Reply(getattr(reply, "content", reply))


@contextmanager
def llm_params(_llm: object, **params: Any) -> Iterator[None]:
    token = _overrides.set(params)
    try:
        yield
    finally:
        _overrides.reset(token)


class Task(str):
    """The name of a task, as Task.GENERAL gives it."""

    @property
    def value(self) -> str:
        return str(self)


class _Tasks:
    def __getattr__(self, name: str) -> Task:
        return Task(name.lower())


class KnowledgeBase:
    async def search_relevant_chunks(self, text: str, max_results: int = 3) -> list[dict[str, str]]:
        bodies = await asyncio.wrap_future(_ask("search", text=text))
        return [{"title": "", "body": body} for body in bodies[:max_results]]


class App:
    """What config.py's init() is given. Actions get it as llm_task_manager too."""

    def __init__(self, config: Settings) -> None:
        self.config, self.llm, self.kb = config, LLM("main"), KnowledgeBase()
        self.runtime = self.llm_task_manager = self
        llms = {model.type: LLM(model.type) for model in config.models}
        self.params: dict[str, Any] = {f"{name}_llm": llm for name, llm in llms.items()}
        self.params.update(config=config, llm=self.llm, llms=llms, kb=self.kb, llm_task_manager=self)
        self.named: dict[str, dict[str, Any]] = {kind: {} for kind in ("actions", "filters", "parsers", "context")}

    def _register(self, kind: str, name: str | None, value: Any) -> App:
        self.named[kind][name or value.__name__] = value
        return self

    def register_action(self, action: Any, name: str | None = None) -> App:
        name = name or getattr(action, "action_meta", {}).get("name")
        return self._register("actions", name, action)

    def register_action_param(self, name: str, value: Any) -> App:
        self.params[name] = value
        return self

    def register_filter(self, filter_fn: Any, name: str | None = None) -> App:
        return self._register("filters", name, filter_fn)

    def register_output_parser(self, output_parser: Any, name: str) -> App:
        return self._register("parsers", name, output_parser)

    def register_prompt_context(self, name: str, value_or_fn: Any) -> App:
        function = value_or_fn if callable(value_or_fn) else lambda: value_or_fn
        return self._register("context", name, function)

    def _prompt(self, task: str) -> Any:
        return next((p for p in reversed(self.config.prompts) if p.task == task), Settings())

    def render_task_prompt(self, task: str, context: Any = None, **_: object) -> Any:
        messages = _ask("prompt", task=task, context=context).result()
        return messages[0]["content"] if self._prompt(task).content else messages

    def get_stop_tokens(self, task: str) -> Any:
        return self._prompt(task).stop

    def get_max_tokens(self, task: str) -> Any:
        return self._prompt(task).max_tokens

    def has_output_parser(self, task: str) -> bool:
        return bool(self._prompt(task).output_parser)

    def parse_task_output(self, task: str, output: str, forced_output_parser: str | None = None) -> Any:
        name = forced_output_parser or self._prompt(task).output_parser
        if name in self.named["parsers"]:
            return self.named["parsers"][name](output)
        return _ask("parse", parser=name, text=output).result() if name else output


class UnusedStore:
    def __init__(self, *_: object, **__: object) -> None:
        pass


def get_last_user_utterance(events: list[dict[str, Any]]) -> str | None:
    return next((event["text"] for event in reversed(events) if event["type"] == "UserMessage"), None)


_UNSET_VARIABLES = ("llm_call_info_var", "streaming_handler_var", "explain_info_var", "llm_stats_var")


def _stand_in() -> None:
    modules: dict[str, dict[str, Any]] = {
        "": {"LLMRails": App, "RailsConfig": Settings},
        ".actions": {"action": action},
        ".actions.actions": {"action": action, "ActionResult": ActionResult},
        ".actions.rail_outcome": {"RailOutcome": RailOutcome, "TransformTarget": TransformTarget},
        ".actions.llm": {},
        ".actions.llm.utils": {"llm_call": llm_call, "get_last_user_utterance": get_last_user_utterance},
        ".context": {name: ContextVar[Any](name, default=None) for name in _UNSET_VARIABLES},
        ".kb": {},
        ".kb.kb": {"KnowledgeBase": KnowledgeBase},
        ".llm": {},
        ".llm.call": {"llm_call": llm_call},
        ".llm.params": {"llm_params": llm_params},
        ".llm.taskmanager": {"LLMTaskManager": App},
        ".llm.types": {"Task": _Tasks()},
        ".logging": {},
        ".logging.explain": {"LLMCallInfo": SimpleNamespace},
        ".rails": {"LLMRails": App, "RailsConfig": Settings},
        ".rails.llm": {},
        ".rails.llm.config": {"RailsConfig": Settings},
        ".rails.llm.llmrails": {"LLMRails": App},
        # Threads are kept in Handrail's own database, so a store for them is taken and not used.
        ".server": {},
        ".server.api": {"register_datastore": lambda _: None},
        ".server.datastore": {},
        ".server.datastore.memory_store": {"MemoryStore": UnusedStore},
        ".server.datastore.redis_store": {"RedisStore": UnusedStore},
        ".types": {"LLMModel": LLM},
        ".utils": {"new_event_dict": lambda event_type, **more: {"type": event_type, **more}},
    }
    stand_in({"nemoguardrails" + name: members for name, members in modules.items()})


_app: App


def _import(path: str) -> ModuleType:
    """Import a file under the name by which its neighbours would, so that they share its state."""
    root, found, rest = path.rpartition(os.sep + "actions" + os.sep)
    name = "actions." + rest[:-3].replace(os.sep, ".")
    if not found or os.path.dirname(path) == _app.config.config_path:
        root, name = os.path.split(path[:-3])
    if root not in sys.path:
        sys.path.insert(0, root)
    name = name.removesuffix(".__init__")
    if getattr(sys.modules.get(name), "__file__", None) == path:
        return sys.modules[name]
    return load_file(name, path)


def _wanted(action: Any) -> list[str]:
    function = cast(Any, action).run if inspect.isclass(action) else action
    return list(inspect.signature(function).parameters) if callable(function) else []


def _may_set_variables(action: Any) -> bool:
    with suppress(OSError, TypeError):
        return "ActionResult" in inspect.getsource(sys.modules[action.__module__])
    return True


def _load(call: Call) -> dict[str, Any]:
    """Load the config's files, or else say where in them the fault is."""
    args = call.args()
    try:
        return _register_all(call, args)
    except Exception as error:
        traceback.print_exc()
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        own = [place for place in places if place[0] in args["files"]]
        if not own:
            raise
        message = traceback.format_exception_only(type(error), error)[-1].strip()
        if isinstance(error, ImportError) and "nemoguardrails" in message:
            message += "; Handrail stands in only for what docs/plugins.md lists of that package"
        elif isinstance(error, ModuleNotFoundError):
            message += "; install it, or set HANDRAIL_PYTHON to a virtual environment that has it"
        return {"fault": {"file": own[-1][0], "line": own[-1][1], "message": message}}


def _register_all(call: Call, args: dict[str, Any]) -> dict[str, Any]:
    global _app
    _stand_in()
    FIELDS_READ.update(args["fields"])
    _app = App(_settings(args["config"]))
    _app.config["custom_data"] = args["config"]["custom_data"]
    inits = []
    for path in args["files"]:
        module = _import(path)
        if module.__name__ == "config":
            inits.append(getattr(module, "init", lambda _: None))
            continue
        for value in list(vars(module).values()):
            if inspect.isfunction(value) or inspect.isclass(value):
                if "action_meta" in vars(value):
                    _app.register_action(value)
    for init in inits:
        call.finish(init(_app))
    actions = [
        {
            "name": name,
            "system": bool(getattr(value, "action_meta", {}).get("is_system_action")),
            "rewrites": _may_set_variables(value),
            "wants": _wanted(value),
        }
        for name, value in _app.named["actions"].items()
    ]
    return {**{kind: list(named) for kind, named in _app.named.items()}, "actions": actions}


@cache
def _function(name: str) -> tuple[Callable[..., Any], list[str]]:
    action = _app.named["actions"][name]
    if inspect.isclass(action):
        return cast(Any, action)().run, _wanted(action)
    if hasattr(action, "ainvoke") and not inspect.isroutine(action):  # a LangChain runnable
        return lambda **args: action.ainvoke(args), []
    return action, _wanted(action)


def _execute(call: Call) -> dict[str, Any]:
    name, args, turn = call.args()
    function, wanted = _function(name)
    known = {**_app.params, **turn}
    known["llm"] = known.get(f"{name}_llm", known["llm"])
    result = call.finish(function(**{**{k: known[k] for k in wanted if k in known}, **args}))
    if not isinstance(result, ActionResult):
        result = ActionResult(result)
    key = "outcome" if isinstance(result.return_value, RailOutcome) else "value"
    return {key: result.return_value, "vars": result.context_updates, "events": result.events}


def _apply(call: Call) -> Any:
    kind, name, args, named = call.args()
    return call.finish(_app.named[kind][name](*args, **named))


OPERATIONS.update({b"load_actions": _load, b"execute": _execute, b"apply": _apply})
