# Mahone, at Saint Mary's University: a Grid Engine cluster with two fabrics that cannot be mixed.
cluster: mahone
about: {title: Mahone, organization: Saint Mary's University}
dialect: sge
x-node: &node {sockets: 2, cores_per_socket: 2, memory: 16G}
nodes:
  # cl001 and six more are out of service. That the six are cl037-cl042 is illustrative.
  - {<<: *node, names: "cl[002-036]", cpu_model: Opteron 285 SE, features: [opteron285], switch: myrinet-2000}
  - {<<: *node, names: "cl[043-063]", cpu_model: Opteron 290, features: [opteron290], switch: myrinet-2000}
  - {<<: *node, names: "cl[064-079]", memory: 64G, cpu_model: Opteron 2222, features: [opteron2222], switch: myrinet-10g}
  - {<<: *node, names: "cl[080-141]", cpu_model: Opteron 2222, features: [opteron2222], switch: myrinet-10g}
# They have no common parent, so no job spans them, whatever its dialect.
switches:
  - {name: myrinet-2000, network: Myrinet-2000}
  - {name: myrinet-10g, network: Myrinet-10G}
partitions:
  - {name: all.q, nodes: "cl[002-036,043-141]", default: true} # the name is illustrative
parallel_environments:
  - {name: ompi_2000, nodes: "cl[002-036,043-063]"}
  - {name: ompi, nodes: "cl[064-141]"}
