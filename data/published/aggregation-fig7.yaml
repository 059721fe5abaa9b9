# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: "Aggregating Columnar Data on Cluster File Systems"
  part: Figure 7
system: CMSSW on Vega, 16 ranks of 8 threads a node, Lustre
unit: events/s
values:
  - {label: "large output, 1 node", value: 43}
  - {label: "large output, 16 nodes", value: 678.4}
  - {label: "small output, 1 node", value: 70.7}
  - {label: "small output, 16 nodes", value: 946.6}
