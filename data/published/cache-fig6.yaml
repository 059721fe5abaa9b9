# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Padulano et al.
  title: "A caching mechanism to exploit object store speed in High Energy Physics analysis"
  part: Figure 6
system: Another cluster, 16 cores a node, TTree on Lustre
unit: GB/s
values:
  - {label: peak, value: 13.3}
