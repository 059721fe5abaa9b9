# What the nightly's correctness checks write. Nodes, ranks, strategies and mappings come from the site.
schema_version: 1
settings: {entries: 20_000, cluster_size: 16KiB, compression: zstd}
axes:
  direct_io: [no, yes]
exclude:
  - {kind: [null, stores], direct_io: yes}
