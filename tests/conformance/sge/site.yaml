# The cluster that Grid Engine's cases need, as bench/sge-peer has it.
cluster: peer
containment: process
nodes:
  - {names: "n[1-2]", cpus: 16, memory: 64000M}
partitions:
  - {name: main, nodes: "n[1-2]", default: true, default_memory_per_cpu: 100M}
parallel_environments:
  - {name: smp, nodes: "n[1-2]", allocation_rule: $pe_slots}
  - {name: mpi, nodes: "n[1-2]", allocation_rule: $fill_up}
  - {name: round, nodes: "n[1-2]", allocation_rule: $round_robin}
  - {name: pairs, nodes: "n[1-2]", allocation_rule: 2}
