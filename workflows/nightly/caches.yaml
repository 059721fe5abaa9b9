# What the nightly's cache checks read. Nodes, ranks and the kinds of cache come from the site.
schema_version: 1
workload: read
settings: {entries: 20_000, cluster_size: 16KiB, compression: zstd, cache: warm}
