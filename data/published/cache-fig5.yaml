# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Padulano et al.
  title: "A caching mechanism to exploit object store speed in High Energy Physics analysis"
  part: Figure 5
system: 16 cores a node, 1259 GB on DAOS
unit: GB/s
values:
  - {label: 7 nodes, value: 37}
