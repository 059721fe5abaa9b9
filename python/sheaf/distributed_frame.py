"""Runs a step on each partition of a distributed RDataFrame, as a task of a `SharedFile`.

ROOT has no way to add an action to such a frame, so this wraps the function that its head node sends to the workers.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from sheaf.dask_writing import advising_to_resume
from sheaf.identities import of_frame
from sheaf.shared import SharedFile

# Takes a partition's own frame and its task, and runs the event loop.
Step = Callable[[Any, Any], object]


def _map(part: Any, *, mapper: Any, package: str, shared: SharedFile, node_id: int, step: Step, is_alone: bool) -> Any:
    """On a worker. `is_alone` says that no other action needs the loop over a partition that is already written."""
    generator = importlib.import_module(f"{package}.ComputationGraphGenerator")
    kept_frames = importlib.import_module(f"{package}._graph_cache")._RDF_REGISTER
    (graph,) = mapper.keywords["computation_graph_callable"].args

    def run(task: Any, start: Any, *_: object) -> Any:
        if task is None and is_alone:
            return []
        actions = generator.generate_computation_graph(graph, start, part.id)
        if task is not None:
            step(graph[node_id].rdf_node, task)
        else:
            start.Count().GetValue()
        return actions

    try:
        if part.id in shared.done():
            return mapper(part, computation_graph_callable=functools.partial(run, None))
        with shared.task(part.id) as task:
            return mapper(part, computation_graph_callable=functools.partial(run, task))
    finally:
        kept_frames.pop(part.exec_id, None)  # The next partition must not meet this task's writer in it.


def run_tasks(frame: Any, step: Step, begin: Callable[[str], SharedFile], *facts: object) -> tuple[SharedFile, int]:
    """Runs the event loop, with any other booked actions, and returns the file and the number of partitions.

    `begin` makes the file from a text that tells this work from any other, for which it takes `facts` too.
    """
    node = frame.proxied_node
    head = node.get_head()
    execute, begun = head._execute_and_retrieve_results, []

    def execute_with_tasks(mapper: Any, actions: list[Any]) -> Any:
        count = len(head._build_ranges())
        shared = begin(f"a frame with npartitions={count}: {of_frame(node, *facts)}")
        begun.append((shared, count))
        package = type(head).__module__.rpartition(".")[0]
        settings = {"package": package, "shared": shared, "node_id": node.node_id, "is_alone": not actions}
        with advising_to_resume(shared):
            return execute(functools.partial(_map, mapper=mapper, step=step, **settings), actions)

    head._execute_and_retrieve_results = execute_with_tasks
    try:
        head.execute_graph()
    finally:
        del head._execute_and_retrieve_results
    return begun[0]
