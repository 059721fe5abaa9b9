# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: "Aggregating Columnar Data on Cluster File Systems"
  part: Table 1
system: CMSSW on Vega, one process of 8 threads
unit: events/s
values:
  - {label: generation and simulation, value: 0.83}
  - {label: digitisation, value: 3.49}
  - {label: reconstruction, value: 6.12}
  - {label: reduction, value: 13.73}
  - {label: the last two combined, value: 5.8}
