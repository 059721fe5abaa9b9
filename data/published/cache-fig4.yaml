# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Padulano et al.
  title: "A caching mechanism to exploit object store speed in High Energy Physics analysis"
  part: Figure 4
system: One node, 1259 GB on DAOS
unit: GB/s
values:
  - {label: 16 cores, value: 8, qualifier: over}
