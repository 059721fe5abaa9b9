# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Padulano et al.
  title: "A caching mechanism to exploit object store speed in High Energy Physics analysis"
  part: Table 1
system: One thread, 1.57 GB on a local SSD, cache on DAOS
unit: s
values:
  - {label: from the SSD, value: 3.694}
  - {label: while caching, value: 5.606}
  - {label: from the cache, value: 0.6}
