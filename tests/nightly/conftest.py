from tests.harness.conftest import own_node_lock

__all__ = ["own_node_lock"]
