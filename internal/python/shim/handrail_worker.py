"""The Python end of a Handrail worker: it reads calls, runs each on a thread, and answers.

Every line is a few words and then JSON. Handrail writes "ID SESSION OPERATION JSON", and the
worker "ID KIND JSON". Only the standard library is used, so any Python from 3.9 will do.
"""

from __future__ import annotations

import base64
import faulthandler
import importlib
import importlib.util
import inspect
import itertools
import json
import os
import queue
import signal
import sys
import sysconfig
import threading
import traceback
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from enum import Enum
from functools import cached_property
from importlib.machinery import SourceFileLoader
from types import CodeType, CoroutineType, ModuleType
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

if TYPE_CHECKING:
    import asyncio

# Calls past this many wait for a thread.
MOST_THREADS = 512


class HostError(RuntimeError):
    """Handrail could not do what was asked of it, such as calling a model."""


class ContractError(Exception):
    """The owner's code broke its contract. The message quotes no traffic, so callers may see it."""


class Call:
    """One call from Handrail, and the way back to the request that made it."""

    __slots__ = ("id", "raw", "session", "task", "thread")

    def __init__(self, call_id: bytes, session: list[Any], raw: bytes) -> None:
        self.id, self.session, self.raw = call_id, session, raw
        self.thread = 0
        self.task: asyncio.Task[None] | None = None

    def args(self) -> Any:
        """Return a new copy of the arguments."""
        return decode(self.raw.decode())[0]

    def send(self, kind: bytes, value: Any) -> None:
        line = b"%b %b %b\n" % (self.id, kind, b"null" if value is None else encode(value).encode())
        with _writing:
            _to_handrail.write(line)
            _to_handrail.flush()

    def ask(self, what: str, args: Any) -> Future[Any]:
        """Have Handrail do something within this call's request."""
        number = next(_ask_numbers)
        answer = _asked[number] = Future()
        answer.set_running_or_notify_cancel()
        self.send(b"ask", {"number": number, "what": what, "args": args})
        return answer

    def finish(self, value: Any) -> Any:
        """Return a value, having awaited it if it is a coroutine."""
        if not isinstance(value, CoroutineType):
            return value
        outcome: Future[Any] = Future()

        async def run(work: Awaitable[Any]) -> None:
            try:
                outcome.set_result(await work)
            except BaseException as error:  # even SystemExit must not stop the loop
                outcome.set_exception(error)

        def start() -> None:
            self.task = event_loop().create_task(run(value))

        event_loop().call_soon_threadsafe(start)
        return outcome.result()


OPERATIONS: dict[bytes, Callable[[Call], Any]] = {}
# The names that flows write after a dot.
FIELDS_READ: set[str] = set()
# Each is given what a session kept, once the session has ended.
ON_FORGET: list[Callable[[list[Any]], None]] = []
current: ContextVar[Call] = ContextVar("current")

_to_handrail: BinaryIO
_writing, _starting = threading.Lock(), threading.Lock()
_running: dict[bytes, Call] = {}
_asked: dict[int, Future[Any]] = {}
_ask_numbers = itertools.count()
_loop: asyncio.AbstractEventLoop | None = None


def _plain(value: Any) -> Any:
    """Return the nearest thing to a value that JSON can hold."""
    if isinstance(value, (set, frozenset, deque)):
        return list(value)
    if hasattr(value, "model_dump"):  # pydantic
        return _with_computed(value, value.model_dump())
    for method in ("tolist", "isoformat"):  # numpy, dates
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Enum):
        return value.value
    if not value:  # a flow's "if" must go the same way
        return None
    fields = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    return _with_computed(value, fields) or str(value)


def _with_computed(value: Any, fields: Any) -> Any:
    """Add the properties and slots that flows read. A verdict may be one of them."""
    for name in FIELDS_READ:
        member = getattr(type(value), name, None)
        if isinstance(fields, dict) and (inspect.isdatadescriptor(member) or isinstance(member, cached_property)):
            fields[name] = getattr(value, name)
    return fields


encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_plain).encode
decode = json.JSONDecoder().raw_decode


def for_the_record(value: Any) -> Any:
    """Return a value with NaN and infinity as text. What is only recorded must not fail a request."""
    return json.loads(json.dumps(value, default=_plain, skipkeys=True), parse_constant=str)


def event_loop() -> asyncio.AbstractEventLoop:
    """Return the one loop that all coroutines share, as they would in a server of their own."""
    global _loop
    with _starting:
        if _loop is None:
            import asyncio

            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="loop", daemon=True).start()
        return _loop


def load_file(name: str, path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import_from(sources: dict[str, str]) -> None:
    """Have imports read some files as they were when Handrail loaded them."""
    pinned = {os.path.abspath(path): base64.b64decode(source) for path, source in sources.items()}
    from_disk = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        source = pinned.get(os.path.abspath(self.path))
        return from_disk(self, fullname) if source is None else compile(source, self.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def stand_in(modules: dict[str, dict[str, Any]]) -> None:
    """Make modules importable. Each must come after its parent."""
    for name, members in modules.items():
        module = sys.modules[name] = ModuleType(name)
        module.__dict__.update(members, __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)


def _whole(call: Call, returned: Any) -> Any:
    """Return what a function gave, with the pieces joined if it streams them."""

    async def gather(pieces: AsyncIterator[Any]) -> Iterator[Any]:
        return iter([piece async for piece in pieces])

    value = call.finish(returned)
    if isinstance(value, AsyncIterator):
        value = call.finish(gather(value))
    if isinstance(value, Iterator):
        pieces = [piece for piece in value if piece is not None]
        if not all(isinstance(piece, str) for piece in pieces):
            raise ContractError("the function must yield pieces of text")
        return "".join(pieces)
    if repr(value) == object.__repr__(value) == _plain(value):
        raise ContractError(f"the function returned a {type(value).__name__}; it must return text")
    return value


def _load_function(call: Call) -> None:
    args = call.args()
    source = args["module"]
    if source.endswith(".py"):
        sys.path.insert(0, os.path.dirname(source))
        module = load_file(os.path.basename(source)[:-3], source)
    else:
        sys.path.insert(0, args["dir"])
        module = importlib.import_module(source)
    function = getattr(module, args["function"])
    if not callable(function):
        raise ContractError(f"{args['function']} is not a function")
    keywords = args["keywords"] or {}
    OPERATIONS[b"function"] = lambda call: _whole(call, function(*call.args(), **keywords))


OPERATIONS[b"load_function"] = _load_function


def _owners(stack: traceback.StackSummary) -> list[traceback.FrameSummary]:
    """Return a stack less the frames of the shim, and of the thread that it runs on."""
    ours = [i for i, frame in enumerate(stack) if frame.filename == "<handrail_worker>"]
    plumbing = ("<handrail_", "<frozen ", Future.result.__code__.co_filename)
    return [f for f in stack[ours[0] if ours else 0 :] if not f.filename.startswith(plumbing)]


def _describe(error: BaseException) -> dict[str, str]:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = _owners(report.stack)
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")
    places = [(f.filename, f.lineno) for f in report.stack if not f.filename.startswith(libraries)]
    message = "".join(report.format_exception_only()).strip()
    if isinstance(error, SyntaxError) and error.filename and not error.filename.startswith("<"):
        places, message = [(error.filename, error.lineno)], f"{type(error).__name__}: {error.msg}"
    return {
        "type": type(error).__name__,
        "message": message,
        "where": f"{os.path.basename(places[-1][0])}:{places[-1][1]}" if places else "",
        "traceback": "".join(report.format()),
        "contract": str(error) if isinstance(error, ContractError) else "",
    }


def _run(call: Call, operation: bytes) -> None:
    call.thread = threading.get_ident()
    token = current.set(call)
    try:
        call.send(b"result", OPERATIONS[operation](call))
    except BaseException as error:  # sys.exit() in a plugin fails its own call alone
        call.send(b"error", _describe(error))
    finally:
        current.reset(token)
        del _running[call.id]


class _Threads:
    """Threads that are made as calls need them, so that calls which wait overlap."""

    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[tuple[Call, bytes]] = queue.SimpleQueue()
        self.count = 0

    def submit(self, call: Call, operation: bytes) -> None:
        _running[call.id] = call
        self.jobs.put((call, operation))
        if self.count < min(len(_running), MOST_THREADS):
            self.count += 1
            threading.Thread(target=self.work, daemon=True).start()

    def work(self) -> None:
        while True:
            _run(*self.jobs.get())


def _cancel(call: Call) -> None:
    """Say where a call is waiting, and stop it if it is a coroutine: a thread cannot be stopped."""
    frame = sys._current_frames().get(call.thread)
    stack = traceback.extract_stack(frame) if frame else traceback.StackSummary()
    if call.task is not None:
        stack.clear()
        waiting: Any = call.task.get_coro()
        while (frame := getattr(waiting, "cr_frame", None)) is not None:
            stack += traceback.extract_stack(frame, 1)
            waiting = waiting.cr_await
    call.send(b"stack", "".join(traceback.format_list(_owners(stack))))
    if call.task is not None:  # only now, or its end could overtake its stack
        event_loop().call_soon_threadsafe(call.task.cancel)


def _take_streams() -> BinaryIO:
    """Keep the standard streams for the protocol, and send all that is printed to the log."""
    global _to_handrail
    from_handrail, _to_handrail = os.fdopen(os.dup(0), "rb", 1 << 16), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1)
    _to_handrail.write(b"\nhandrail worker\n")
    _to_handrail.flush()
    return from_handrail


def _explain_exits() -> None:
    """Have os._exit() say where it was called, since it leaves no other trace."""
    leave, worker = os._exit, os.getpid()

    def explained(status: int) -> NoReturn:
        if os.getpid() == worker:  # a forked child ends this way as a matter of course
            stack = traceback.format_list(_owners(traceback.extract_stack()))
            print("Traceback of a call to os._exit:\n", *stack, sep="", flush=True)
        leave(status)

    os._exit = explained


def serve() -> None:
    leave = os._exit
    _import_from(json.loads(sys.stdin.buffer.readline()))
    _explain_exits()
    threads = _Threads()
    sessions: dict[bytes, list[Any]] = {}
    for line in _take_streams():
        call_id, session, operation, raw = line.split(b" ", 3)
        if operation == b"forget":
            kept = sessions.pop(session, [])
            for forget in ON_FORGET:
                forget(kept)
        elif operation == b"answer":
            answer = json.loads(raw)
            asked = _asked.pop(answer["number"])
            if "error" in answer:
                asked.set_exception(HostError(answer["error"]))
            else:
                asked.set_result(answer["value"])
        elif operation == b"cancel":
            if (abandoned := _running.get(call_id)) is not None:
                _cancel(abandoned)
        elif operation == b"ping":  # by way of the loop, which a coroutine may be blocking
            event_loop().call_soon_threadsafe(Call(call_id, [], raw).send, b"result", None)
        else:
            kept = [] if session == b"0" else sessions.setdefault(session, [])
            threads.submit(Call(call_id, kept, raw), operation)
    # Handrail has gone. Whatever a plugin started goes too.
    sys.stderr.flush()
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    leave(0)
