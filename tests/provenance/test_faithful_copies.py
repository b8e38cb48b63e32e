"""A copy of a plugin answers as the original does, whatever Python it is written in."""

import pickle
import sys

import numpy as np
import pytest
from support import write

from banditbench.provenance.digests import Digest
from banditbench.provenance.snapshots import Snapshot
from banditbench.registry.loose import import_file

IMPORTS = """
import abc, collections, contextlib, dataclasses, enum, functools, inspect, typing
import numpy as np, pandas, pydantic
"""
IDIOMS = {
    "annotations": """
        @dataclasses.dataclass
        class Settings:
            rate: float = 0.1
            window: typing.Optional[int] = None
        def scaled(x: int) -> Settings: ...
        def answer():
            return list(Settings.__annotations__), typing.get_type_hints(scaled)["return"] is Settings
    """,
    "enums": """
        class Mode(str, enum.Enum):
            A, B = "a", "bb"
            @classmethod
            def _missing_(cls, value): return cls.A
            @staticmethod
            def size(): return 2
        class Planet(enum.Enum):
            def __new__(cls, number, mass):
                member = object.__new__(cls)
                member._value_, member.mass = number, mass
                return member
            EARTH = 3, 5.97
        class Bits(enum.IntFlag):
            X, Y = 1, 2
        Planet.EARTH.moons = 1
        BY_MODE = {Mode.B: 7}
        def answer():
            earth = Planet(3)
            return Mode("?") is Mode.A, Mode.size(), BY_MODE[Mode("bb")], earth.mass, earth.moons, int(Bits.X | Bits.Y)
    """,
    "pydantic": """
        class Mode(enum.Enum):
            A, B = 1, 2
        @dataclasses.dataclass
        class Prior:
            mean: float = 0.5
        class Settings(pydantic.BaseModel):
            mode: Mode = Mode.B
            prior: Prior = Prior()
        DEFAULT = Settings(mode=1)
        def answer():
            return Settings().mode is Mode.B, Settings(prior=Prior(2)).prior.mean, DEFAULT.mode is Mode.A
    """,
    "typing": """
        T, Arm = typing.TypeVar("T"), typing.NewType("Arm", int)
        class Options(typing.TypedDict):
            rate: float
        class Point(typing.NamedTuple):
            x: int = 3
        @typing.runtime_checkable
        class Sized(typing.Protocol):
            def size(self): ...
        class Box(typing.Generic[T]):
            def size(self): return 1
        def answer(): return Options(rate=1), Point()._replace(), isinstance(Box[int](), Sized), Arm(2)
    """,
    "metaclasses": """
        class Counted(abc.ABCMeta):
            made = []
            def __init__(cls, *arguments): Counted.made.append(cls.__name__)
        class Expert(metaclass=Counted): pass
        class Stranger: pass
        Expert.register(Stranger)
        def answer(): return isinstance(Stranger(), Expert), list(Counted.made)
    """,
    "the order of members": """
        class Rules:
            weights = [1]
            def first(self): ...
            limits = {}
            def second(self): ...
        def answer(): return [name for name in vars(Rules) if not name.startswith("_")]
    """,
    "views": """
        THETA = np.zeros((2, 3))
        COLUMN = THETA[::-1, 1]
        def answer():
            THETA[0, 1] = 5
            return COLUMN.tolist()
    """,
    "subclasses of containers": """
        class Tagged(np.ndarray): pass
        class Attributes(dict):
            def __init__(self, **values):
                super().__init__(values)
                self.__dict__ = self
        class Recent(collections.deque): pass
        class Stack(list):
            __slots__ = ("name",)
        ARRAY, BOTH, RECENT, STACK = np.ones(2).view(Tagged), Attributes(a=1), Recent([1, 2], 2), Stack([4])
        ARRAY.tag, RECENT.tag, STACK.name = "x", "y", "z"
        def answer():
            BOTH.a = 2
            RECENT.append(3)
            return ARRAY.tag, ARRAY.tolist(), BOTH["a"], list(RECENT), RECENT.tag, list(STACK), STACK.name
    """,
    "objects with hooks of their own": """
        class Delegate:
            def __init__(self, inner): self.inner = inner
            def __getattr__(self, name): return getattr(self.inner, name)
        class Light:
            def __getstate__(self): return {}
        WRAPPED, LIGHT = Delegate([1, 1]), Light()
        LIGHT.table = [3]
        def answer(): return WRAPPED.count(1), LIGHT.table
    """,
    "a table keyed by objects that read it": """
        @dataclasses.dataclass(frozen=True)
        class Key:
            arm: int
            def worth(self): return TABLE[self]
        TABLE = {Key(1): 9}
        def answer(): return Key(1).worth()
    """,
    "decorators": """
        @functools.lru_cache(8)
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        fib.limit = 20
        @contextlib.contextmanager
        def one(): yield 1
        @functools.singledispatch
        def kind(x): return "other"
        kind.register(int, lambda x: "int")
        def answer():
            with one() as first:
                return first, fib(fib.limit), kind(1), kind(""), str(inspect.signature(fib))
    """,
    "a global that pandas looks up": """
        LIMIT, FRAME = 1, pandas.DataFrame({"a": [1, 2, 3]})
        def answer(): return len(FRAME.query("a > @LIMIT"))
    """,
    "an open archive": """
        DATA = np.load("data.npz")
        def answer(): return DATA["means"].tolist(), DATA.files
    """,
}
if sys.version_info >= (3, 12):
    IDIOMS["type parameters"] = """
        type Rate = float
        class Box[T]:
            def first[U](self, item: U, rate: Rate = 1.0) -> U: return item
        def answer(): return Box[int]().first(4)
    """


@pytest.mark.parametrize("idiom", IDIOMS)
def test_a_copy_answers_as_its_original(idiom):
    np.savez("data.npz", means=[0.1, 0.9])
    file = write("my.py", IMPORTS + write("idiom.py", IDIOMS[idiom]).read_text()).resolve()
    original, again = (import_file(file)[0].answer for _ in range(2))
    assert Digest(original).text == Digest(again).text and not Digest(original).unreadable
    snapshot = Snapshot(original)
    assert snapshot.uncopyable == ""
    with pickle.loads(pickle.dumps(snapshot, protocol=5)).copy() as copy:
        assert copy() == original()


def test_what_cannot_be_copied_is_named_with_its_variable():
    file = write("my.py", "import sqlite3\nDATABASE = sqlite3.connect(':memory:')\ndef answer(): return DATABASE")
    module = import_file(file.resolve())[0]
    assert Snapshot(module.answer).uncopyable == "a Connection in `DATABASE`"
    module.DATABASE.close()
