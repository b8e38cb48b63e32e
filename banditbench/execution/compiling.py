"""The tasks that lead from a pair to its machine code."""

import gc

from banditbench.api.environment import Environment
from banditbench.api.policy import Policy
from banditbench.compiler import Uncompilable, kernels
from banditbench.compiler.backend import MachineCode
from banditbench.compiler.kernels import KernelSpec
from banditbench.execution.parcels import Parcel
from banditbench.model.pairs import Pair
from banditbench.model.status import Engine
from banditbench.provenance.digests import Digest
from banditbench.simulation.bridge import Bridge
from banditbench.simulation.building import build_policy, environment_to_read
from banditbench.simulation.outcomes import Failure
from banditbench.simulation.progress import ProgressFlags, announce_build, new_flags
from banditbench.simulation.recorder import Recorder

Obstacles = tuple[str, ...]


def kernel_spec(flags: ProgressFlags, parcel: Parcel[Pair], engine: Engine) -> KernelSpec:
    """A task: what there is to compile."""
    with parcel.opened() as pair:
        announce_build(flags, 0)
        if parcel.is_built_in or not pair.is_drawn:
            spec = kernels.spec_of(*_objects(pair, engine))
        else:
            classes = [pair.scenario.cls, *(pair.policy.classes if engine is Engine.COMPILED else ())]
            before = Digest(classes).text
            spec = kernels.spec_of(*_objects(pair, engine))
            if Digest(classes).text != before:  # machine code would keep the values of run 0
                raise Uncompilable(
                    "its __init__ takes `rng` and changes a class or a module; keep such values in fields"
                )
        return spec.for_any_size() if pair.is_drawn else spec  # sizes may differ between runs


def compile_kernels(
    _: ProgressFlags, parcel: Parcel[Pair], engine: Engine, specs: list[KernelSpec], texts: dict[str, str]
) -> list[MachineCode] | Obstacles:
    """A task: the code for some specs of one program. `texts` are the sources that only the caller could read."""
    if parcel.uncopyable:
        raise Uncompilable(f"it holds {parcel.uncopyable}, which cannot be sent to the compiler's process")
    gc.disable()  # this saves a sixth of the time
    try:
        with parcel.opened() as pair:
            objects = _objects(pair, engine)
            spec = kernels.spec_of(*objects)
            if spec.program != specs[0].program:
                raise Uncompilable("its __init__ does not leave its class and its module the same every time")
            return kernels.build(spec.lay_out(*objects), specs, texts)
    except Uncompilable as error:
        return error.args
    finally:
        gc.enable()


def obstacles_in(refusal: Obstacles | Failure) -> Obstacles:
    """Why `compile_kernels` gave no code, whether it said so or its task failed."""
    return (refusal.cause,) if isinstance(refusal, Failure) else refusal


def _objects(pair: Pair, engine: Engine) -> tuple[Policy, Environment, Recorder]:
    environment = environment_to_read(pair.scenario)
    policy = Bridge.unconnected() if engine is Engine.BRIDGED else build_policy(pair, environment.problem)
    return policy, environment, Recorder(pair, environment, range(0), new_flags())
