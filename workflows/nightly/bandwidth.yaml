# What the nightly's bandwidth checks write. Nodes, ranks, strategies and sizes come from the site.
schema_version: 1
settings: {compression: none}
overrides:
  # Lustre's usual single stripe would measure one server, and a different one each night.
  - where: {kind: lustre}
    set: {stripe_count: -1, stripe_size: 1MiB}
ceilings: {block_size: 1MiB}
