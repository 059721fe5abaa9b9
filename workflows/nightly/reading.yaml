# What the nightly's check of read bandwidth reads. Nodes, ranks and sizes come from the site.
extends: bandwidth.yaml
workload: read
settings: {page_cache: cold}
