"""A small experiment and its made-up rates, for the tests of what is made of records."""

EXPERIMENT = """
settings: {target: lustre, entries: 1e6, ranks_per_node: 2, stripe_count: 8, cluster_size: 1m}
axes: {strategy: [send-data, send-metadata, one-sided], nodes: [1, 2]}
figure: {series: strategy}
"""


def rate(labels):
    if labels["tool"] != "sheaf":
        return {"buffered": 2e9, "shared-file": 8e9}.get(labels["mode"], 9e9)
    return labels["nodes"] * {"send-data": 5e8, "send-metadata": 1e9, "one-sided": 0.995e9}[labels["strategy"]]
