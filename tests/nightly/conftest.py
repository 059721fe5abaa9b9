from tests.harness.conftest import can_serve, own_node_lock

__all__ = ["can_serve", "own_node_lock"]
