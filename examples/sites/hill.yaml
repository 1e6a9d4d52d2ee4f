# A small cluster on which to follow the guide for researchers, docs/researchers.md.
cluster: hill
nodes:
  - {names: "c[1-2]", cpus: 8, memory: 16G}
  - {names: g1, cpus: 8, memory: 16G, gpus: {v100: 2}}
filesystems:
  - {name: scratch, path: /hill/scratch/$USER, variable: SCRATCH, purge: {after: 60d}}
